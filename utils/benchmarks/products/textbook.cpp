// The same product as a template over a matrix view.
#include "product.h"
#include <cstddef>

template <typename T> struct View {
  T *data;
  std::size_t rows, columns;
  T &operator()(std::size_t row, std::size_t column) const {
    return data[row * columns + column];
  }
};

template <typename T>
static void product(const View<const T> &a, const View<const T> &b,
                    const View<T> &c) {
#ifdef DIRECTED
#pragma tile
#endif
  for (std::size_t i = 0; i < c.rows; ++i)
    for (std::size_t j = 0; j < c.columns; ++j) {
      T sum = 0;
      for (std::size_t k = 0; k < a.columns; ++k)
        sum += a(i, k) * b(k, j);
      c(i, j) = sum;
    }
}

void multiply(int m, int n, int p, const REAL *a, const REAL *b, REAL *c) {
  std::size_t rows = m, columns = n, depth = p;
  product<REAL>({a, rows, depth}, {b, depth, columns}, {c, rows, columns});
}
