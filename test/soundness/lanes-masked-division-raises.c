// The lanes past the end of a launch grid must not divide zero by zero.
// RUN: %same-output %s -O2 -march=native | FileCheck %s
// CHECK: iterations in lanes
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 45, BLOCK_SIZE = 64 };
static volatile int size = N;
float weights[BLOCK_SIZE], results[BLOCK_SIZE];

__attribute__((noinline)) void run_block(int n, const float *x, float *y) {
  for (int thread = 0; thread < BLOCK_SIZE; thread++)
    if (thread < n)
      y[thread] = expf(x[thread] / (x[thread] * x[thread] + x[thread]));
}

int main(void) {
  for (int i = 0; i < N; i++)
    weights[i] = 1 + i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  run_block(size, weights, results);
  printf("%a invalid=%d\n", results[1], fetestexcept(FE_INVALID));
}
