// A product through a matrix class over std::vector.
#include "harness.h"
#include <algorithm>
#include <vector>

template <typename T> class Matrix {
public:
  Matrix(std::size_t rows, std::size_t cols)
      : rows_(rows), cols_(cols), data_(rows * cols) {}
  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  T &operator()(std::size_t r, std::size_t c) { return data_[r * cols_ + c]; }
  const T &operator()(std::size_t r, std::size_t c) const {
    return data_[r * cols_ + c];
  }
  T *data() { return data_.data(); }

private:
  std::size_t rows_, cols_;
  std::vector<T> data_;
};

template <typename T>
KERNEL void multiply(const Matrix<T> &a, const Matrix<T> &b, Matrix<T> &c) {
  for (std::size_t i = 0; i < a.rows(); ++i)
    for (std::size_t j = 0; j < b.cols(); ++j)
      for (std::size_t k = 0; k < a.cols(); ++k)
        c(i, j) += a(i, k) * b(k, j);
}

int main() {
  int m = extent(43, 811), n = extent(56, 905), p = extent(47, 863);
  Matrix<double> a(m, p), b(p, n), c(m, n);
  std::copy_n(doubles(m * p), m * p, a.data());
  std::copy_n(doubles(p * n), p * n, b.data());
  track(c.data(), sizeof(double) * m * n);
  while (timing())
    multiply(a, b, c);
}
