// A kernel runs if no check would fail. Otherwise the source's loops fail in the
// same iteration, and leave the same memory.
// DEFINE: %{compare} = %compare %s -std=c++20 -fpolly
// RUN: %{compare} -O3 -march=native
// RUN: %{compare} -O2 -march=native -D_GLIBCXX_ASSERTIONS -ftrapv
// RUN: %{compare} -O2 -march=native -fsanitize=undefined -fsanitize-trap=all -fno-sanitize=vptr
#include "harness.h"
#include <cassert>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

struct View {
  Element *data;
  long size;
  Element &at(long index) const {
    if (index < 0 || index >= size)
      throw index;
    return data[index];
  }
};

static void multiply_views(int m, int n, int p, int stride, View a, View b,
                           View c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c.at(i * stride + j) += a.at(i * stride + k) * b.at(k * stride + j);
}

// PLAN: register tile
KERNEL(last_iteration_throws) {
  volatile int stride = WIDTH;
  // The last element is missing at every size but the largest.
  long size = (m - 1L) * WIDTH + n - (m != 97);
  try {
    multiply_views(m, n, p, stride, {*a, WIDTH * WIDTH}, {*b, WIDTH * WIDTH},
                   {*c, size});
  } catch (long index) {
    record(index);
  }
}

// PLAN: register tile
KERNEL(spans) {
  volatile size_t opaque_size = WIDTH * WIDTH;
  size_t size = opaque_size;
  std::span left(*a, size), right(*b, size), product(*c, size);
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        product[i * n + j] += left[i * p + k] * right[k * n + j];
}

using Matrix = std::vector<std::vector<Element>>;

[[gnu::noinline]] static Matrix copy_rows(const Row *rows, int row_count,
                                          int column_count) {
  Matrix matrix;
  for (const Row &row : std::span(rows, row_count))
    matrix.emplace_back(row, row + column_count);
  return matrix;
}

[[gnu::noinline]] static void multiply_rows(size_t m, size_t n, size_t p,
                                            const Matrix &a, const Matrix &b,
                                            Row *c) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++)
      for (size_t k = 0; k < p; k++)
        c[i][j] += a.at(i).at(k) * b.at(k).at(j);
}

// PLAN: register tile
KERNEL(one_row_is_short) {
  Matrix left = copy_rows(a, m, p), right = copy_rows(b, p, n);
  if (m > 2 && m < 90 && p > 0)
    left[m / 2].pop_back();
  try {
    multiply_rows(m, n, p, left, right, c);
  } catch (const std::out_of_range &) {
    record(1);
  }
}

// PLAN: register tile
KERNEL(assertions) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      assert(i < WIDTH && j < WIDTH);
      for (int k = 0; k < p; k++) {
        assert(shuffled[k] < WIDTH && "a permutation");
        c[i][j] += a[i][k] * b[k][j];
      }
    }
}

KERNEL(counters_are_read_by_the_handler) {
  int i = 0, j = 0;
  try {
    for (i = 0; i < m; i++)
      for (j = 0; j < n; j++) {
        if (i + j == 40 && p < 60)
          throw i;
        for (int k = 0; k < p; k++)
          c[i][j] += a[i][k] * b[k][j];
      }
  } catch (int) {
    record(100 * i + j);
  }
}

KERNEL(directive) {
  View result{*c, m == 33 ? 20L * WIDTH : 1L * WIDTH * WIDTH};
  try {
#pragma tile sizes(8, 8)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        result.at(i * WIDTH + j) += a[j][i];
  } catch (long index) {
    record(index);
  }
}

static Element &get_element(Row *rows, int row, int column, int width) {
  if (column >= width)
    throw std::out_of_range("column " + std::to_string(column) + " of row " +
                            std::to_string(row));
  return rows[row][column];
}

KERNEL(formatted_message) {
  try {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < p; k++)
          get_element(c, i, j, 2 * p) += a[i][k] * b[k][j];
  } catch (const std::out_of_range &error) {
    record(error.what()[8]);
  }
}

KERNEL(directive_in_a_handler) {
  try {
    for (int i = 0; i < m; i++)
      if (shuffled[i] == 37)
        throw i;
  } catch (int) {
#pragma tile sizes(8, 8)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        c[i][j] += a[j][i];
  }
}

AS_WRITTEN(check_reads_a_result) {
  try {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        c[j][i] += a[j][i];
        if (c[j][i] > 5.5)
          throw j;
      }
  } catch (int row) {
    record(row);
  }
}
