// The inactive lanes of an accumulator must not take the signaling NaNs that an
// unwritten part of a packed array holds.
// RUN: %same-output %s -O2 -fno-polly-isolate-complete-register-tiles \
// RUN:   -fpolly-pattern-matching-max-stack-array-size=-1 | FileCheck %s
// CHECK: transformed the nest
#include <fenv.h>
#include <stdio.h>

enum { N = 39, STACK_WORD_COUNT = 1 << 14 };
static volatile int size = N;
float matrix[N * (N + 1)], offsets[N * N], sums[N];

__attribute__((noinline)) void fill_stack(void) {
  volatile unsigned words[STACK_WORD_COUNT];
  for (int index = 0; index < STACK_WORD_COUNT; index++)
    words[index] = 0x7fa00000;
}

__attribute__((noinline)) void sum_triangle(int n, const float *restrict a,
                                            const float *restrict b,
                                            float *restrict c) {
#pragma tile
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      float sum = a[i * (n + 1) + j + 1];
      for (int k = i - 1; k < n; k++)
        sum += b[i * n + j] - a[j * (n + 1) + k + 1];
      c[j] += sum;
    }
}

int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  fill_stack();
  sum_triangle(size, matrix, offsets, sums);
  printf("%g invalid=%d\n", sums[1], fetestexcept(FE_INVALID));
}
