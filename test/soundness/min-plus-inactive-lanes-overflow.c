// No sum in the source overflows, but a + d would in an inactive lane where b is zero.
// RUN: %same-output %s -O3 -march=native | FileCheck %s
// CHECK: transformed the nest
#include <fenv.h>
#include <stdio.h>

enum { N = 101 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N], tolls[N];

__attribute__((noinline)) void relax_paths(int n, const double *a,
                                           const double *b, const double *d,
                                           double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) {
        double length = a[i * n + k] + b[k * n + j] + d[i];
        c[i * n + j] = length < c[i * n + j] ? length : c[i * n + j];
      }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = tolls[i % N] = 0x1p1023, right[i] = -0x1p1023;
  feclearexcept(FE_ALL_EXCEPT);
  relax_paths(size, left, right, tolls, result);
  int flags = fetestexcept(FE_ALL_EXCEPT);
  printf("%g flags=%#x\n", result[N + 1], flags);
}
