// RUN: %compare %s -std=c++20 -O3 -march=native
#include "harness.h"
#include <span>
#include <vector>

template <int Size, typename T>
void multiply(int m, int n, int p, T *a, T *b, T *c) {
#pragma pack array(b)
#pragma tile sizes(Size, 2 * Size, sizeof(T) / 64)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
KERNEL(function_template) { multiply<8>(m, n, p, a, b, c); }

KERNEL(lambda) {
  auto transpose = [&](auto scale) {
#pragma pack array(a)
#pragma tile sizes(8, 8)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        c[i][j] = scale * a[j][i];
  };
  transpose(3);
}

template <typename T> constexpr void number(int m, int n, T *c) {
#pragma tile sizes(2, 2)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = i * n + j;
}
static_assert([] {
  int c[3][3] = {};
  number(3, 3, c);
  return c[2][1];
}() == 7);
KERNEL(constexpr_function) { number(m, n, c); }

struct View {
  Element &operator()(std::size_t i, std::size_t j) const {
    return data[i * stride + j];
  }
  [[gnu::noinline]] void add_product(const View &a, const View &b) {
#pragma pack array(a, b)
#pragma tile sizes(16, 16, 16)
    for (std::size_t i = 0; i < rows; i++)
      for (std::size_t j = 0; j < columns; j++)
        for (std::size_t k = 0; k < a.columns; k++)
          (*this)(i, j) += a(i, k) * b(k, j);
  }
  Element *data;
  std::size_t rows, columns, stride = WIDTH;
};
KERNEL(matrix_class) {
  std::size_t rows = m, columns = n, depth = p;
  View{*c, rows, columns}.add_product({*a, rows, depth}, {*b, depth, columns});
}

KERNEL(vector_of_vectors) {
  std::vector<std::vector<Element>> table;
  for (int k = 0; k < p; k++)
    table.emplace_back(b[k], b[k] + n);
#pragma pack array(table)
#pragma tile sizes(16, 16, 16)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * table[k][j];
}

KERNEL(may_throw) {
  std::vector<Element> weights(*a, *a + (m == 97 ? n : 50));
  try {
#pragma tile sizes(8, 8)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        c[i][j] = weights.at(j);
  } catch (...) {
    record(1);
  }
}

KERNEL(range_for_of_an_array) {
#pragma tessera loop(i, x) tile sizes(8, 24)
  for (int i = 0; i < m; i++)
    for (Element &x : c[i])
      x *= 3;
}

KERNEL(lambda_in_the_body) {
  auto at = [=](int i, int j) -> Element & { return c[i][j]; };
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      at(i, j) += a[j][i];
}
