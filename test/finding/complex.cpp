// Each part of a complex product is a number that fits a lane, and infinities
// are recovered as Clang recovers them.
// RUN: %compare %s -O3 -march=native
// RUN: %compare %s -O3 -march=native -DELEMENT=float
#include "harness.h"
#include <complex>

using Complex = std::complex<Element>;

KERNEL(product) {
  auto at = [](Row *rows, int i, int j) -> Complex & {
    return reinterpret_cast<Complex *>(rows[i])[j];
  };
  Complex infinite[WIDTH];
  for (int k = 0; k < WIDTH; k++)
    infinite[k] = k == 5 ? Complex(INFINITY, NAN) : Complex(1, 0.5);
#pragma tile sizes(4, 16, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n / 2; j++)
      for (int k = 0; k < p / 2; k++)
        at(c, i, j) += at(a, i, k) * std::conj(at(b, k, j)) * infinite[j];
}
