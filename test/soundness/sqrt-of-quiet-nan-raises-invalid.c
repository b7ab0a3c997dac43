// The errno test of a vector sqrt must not signal on a quiet NaN.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: transformed the nest
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 300 };
static volatile int size = N;
static double input[N * N], output[N * N];

__attribute__((noinline)) void take_roots(int n, const double *from,
                                          double *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i * n + j] = sqrt(from[j * n + i]);
}

int main(void) {
  input[5] = NAN;
  feclearexcept(FE_ALL_EXCEPT);
  take_roots(size, input, output);
  printf("flags=%#x\n", fetestexcept(FE_ALL_EXCEPT));
}
