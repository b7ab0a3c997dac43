// Every operation of this product is exact, so the probe for fusion must not trap.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: transformed the nest
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

void multiply_matrices(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = i % 13, right[i] = i % 7;
  feenableexcept(FE_INEXACT);
  multiply_matrices(size, left, right, result);
  fedisableexcept(FE_INEXACT);
  printf("%g\n", result[N + 1]);
}
