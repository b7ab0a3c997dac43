// The lifetime of text starts between two nests that share a kernel, which does not use it.
// RUN: %same-output %s -O2 -fsanitize=address | FileCheck %s
// CHECK: transformed the nest
#include <math.h>
#include <stdio.h>

enum { N = 1500 };
static volatile int size = N;
static double matrix[N * N], x[N], y[N], u[N], v[N];

__attribute__((noinline)) void multiply_both_ways(int n, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x[i] += a[i * n + j] * u[j];
  char text[64];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[i] += a[j * n + i] * v[j];
  snprintf(text, sizeof text, "%g %g", x[1], y[1]);
  puts(text);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    matrix[i] = i % 13, u[i % N] = i % 7, v[i % N] = i % 5;
  multiply_both_ways(size, matrix);
}
