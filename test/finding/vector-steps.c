// A vector that is written with a run-time step, as in BLAS, is planned for a
// step of 1. Other steps still give Clang's results.
// RUN: %compare %s -O2 -march=native -fpolly
// RUN: %tessera -O2 -fpolly -fpolly-dump=model -I%inputs -c %s -o %t.o | FileCheck %s
// CHECK: y_step = 1
#include "harness.h"

__attribute__((noinline)) static void transposed_product(int m, int n, Row *a,
                                                         const Element *x,
                                                         int x_step, Element *y,
                                                         int y_step) {
  int from = x_step > 0 ? 0 : (1 - m) * x_step;
  for (int i = 0; i < m; i++, from += x_step) {
    int to = y_step > 0 ? 0 : (1 - n) * y_step;
    for (int j = 0; j < n; j++, to += y_step)
      y[to] += x[from] * a[i][j];
  }
}

KERNEL(each_step) {
  static volatile int steps[] = {1, 2, 0, -1, WIDTH, 1};
  for (int k = 0; k < 6; k++)
    transposed_product(m, n, a, b[0], steps[5 - k], c[0], steps[k]);
}
