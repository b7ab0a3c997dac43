// A complex product runs without its NaN recovery after a check of the
// operands, and as written if an operand is infinite, a NaN or huge.
// RUN: %compare %s -fpolly -O3 -march=native
// RUN: %compare %s -fpolly -O3 -march=native -DELEMENT=float -fpolly-parallel
#include "harness.h"
#include <complex>
#include <limits>

using Complex = std::complex<Element>;
using Limits = std::numeric_limits<Element>;

static Complex &getElement(Row *rows, int i, int j) {
  return reinterpret_cast<Complex *>(rows[i])[j];
}

// PLAN: versioned on finite operands, cache blocks
KERNEL(in_place) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n / 2; j++)
      for (int k = 0; k < p / 2; k++)
        getElement(c, i, j) += getElement(a, i, k) * getElement(b, k, j);
}

// PLAN: versioned on finite operands
KERNEL(builtin_type_with_directive) {
  using Builtin = ELEMENT _Complex;
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n / 2; j++) {
      Builtin sum = 0;
      for (int k = 0; k < p / 2; k++)
        sum += ((Builtin *)a[i])[k] * ~((Builtin *)b[j])[k];
      ((Builtin *)c[i])[j] = sum;
    }
}

// In each pair, the plain formula gives NaN for a part. Clang recovers an
// infinity where it does so for both.
AS_WRITTEN(special_operands) {
  const Element huge = 2 * std::sqrt(Limits::max());
  const Complex pairs[][2] = {
      {{Limits::infinity(), Limits::quiet_NaN()}, {1, 2}},
      {{1, 0}, {Limits::infinity(), Limits::infinity()}},
      {{huge, huge}, {huge, -huge}},
      {{huge, Limits::quiet_NaN()}, {huge, 1}}};
  if (m < 1 || n < 2 || p < 2)
    return;
  const Complex(&pair)[2] = pairs[(m + n / 2) % 4];
  getElement(a, m - 1, p / 2 - 1) = pair[0];
  getElement(b, p / 2 - 1, n / 2 - 1) = pair[1];
  Kernel *volatile multiply = in_place;
  multiply(m, n, p, a, b, c);
}
