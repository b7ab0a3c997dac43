// The loop-invariant multiply-add must stay unfused in a kernel for a processor with FMA.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 -fpolly-dispatch | FileCheck %s
// CHECK: 'multiply_scaled': transformed the nest
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static volatile double rate = 0.1, duration = 10, offset = -1;
static double left[N * N], right[N * N], result[N * N];

__attribute__((noinline)) void multiply_scaled(int n, double x, double y,
                                               double z, const double *a,
                                               const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += (x * y + z) * a[i * n + k] * b[k * n + j];
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = i % 13, right[i] = i % 7;
  multiply_scaled(size, rate, duration, offset, left, right, result);
  printf("%g\n", result[N + 1]);
}
