// *divisor is zero before the nest. The nest sets it through counts before the first division.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: 'multiply_scaled': transformed the nest
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];
static int row_counts[N];

__attribute__((noinline)) void multiply_scaled(int n, const double *a,
                                               const double *b, double *c,
                                               int *counts,
                                               const int *divisor) {
  for (int i = 0; i < n; i++) {
    counts[i] = i + 5;
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j] * (n / *divisor);
  }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = i % 13, right[i] = i % 7;
  multiply_scaled(size, left, right, result, row_counts, &row_counts[0]);
  printf("%g\n", result[N + 1]);
}
