// Loops that run to each row's `size()` get a kernel for rows of one length.
// RUN: %compare %s -std=c++20 -O3 -march=native -fpolly
// RUN: %compare %s -std=c++20 -O2 -fpolly -fpolly-parallel -D_GLIBCXX_ASSERTIONS
#include "harness.h"
#include <vector>

using Matrix = std::vector<std::vector<Element>>;

// At the middle sizes the first or the last row is shorter, or empty.
[[gnu::noinline]] static Matrix copy_rows(const Row *rows, int row_count,
                                          int length) {
  Matrix matrix;
  for (int i = 0; i < row_count; i++)
    matrix.emplace_back(rows[i], rows[i] + length);
  if (row_count > 1 && row_count < 60 && length > 0)
    matrix[row_count % 2 ? 0 : row_count - 1].resize(
        row_count == 33 ? 0 : length - 1);
  return matrix;
}

[[gnu::noinline]] static void multiply_by_rows(const Matrix &a, const Matrix &b,
                                               Row *c) {
  for (size_t i = 0; i < a.size(); i++)
    for (size_t k = 0; k < a[i].size(); k++)
      for (size_t j = 0; j < b[k].size(); j++)
        c[i][j] += a[i][k] * b[k][j];
}

// PLAN: (i x j)
KERNEL(product) { multiply_by_rows(copy_rows(a, m, p), copy_rows(b, p, n), c); }

[[gnu::noinline]] static void add_upper_triangle(const Matrix &a, Row *c) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < (int)a.size(); i++)
    for (int j = i; j < (int)a[i].size() - 1; j++)
      c[j][i] += a[i][j + 1];
}

KERNEL(triangle) { add_upper_triangle(copy_rows(a, m, n), c); }
