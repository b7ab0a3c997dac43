// No source operation raises FE_INVALID or FE_DIVBYZERO; inactive lanes divide 0 by 0.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 | FileCheck %s
// RUN: %same-output %s -O3 -march=native | FileCheck %s
// CHECK: 'sum_ratios': transformed the nest
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>

enum { N = 203 };
static double a[N * N], b[N * N], c[N * N];

__attribute__((noinline)) void sum_ratios(int n, double *z, const double *x,
                                          const double *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        z[i * n + j] += x[i * n + k] / y[k * n + j];
}

int main(void) {
  static volatile int size = N;
  for (int i = 0; i < N * N; i++)
    a[i] = 1 + i % 7, b[i] = 1 + i % 5;
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  sum_ratios(size, c, a, b);
  printf("%g\n", c[N + 1]);
}
