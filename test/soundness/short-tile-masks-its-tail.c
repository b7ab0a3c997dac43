// LLVM must not mask the tail of a skewed tile, whose inactive lanes would take
// the square root of -0.25.
// RUN: %same-output %s -O2 -march=native -fno-math-errno -fno-polly-register-tiling | FileCheck %s
// CHECK: transformed the nest
#include <fenv.h>
#include <stdio.h>

enum { N = 45 };
float inputs[N * N], roots[N][N];

__attribute__((noinline)) void take_roots(int m, int n, int stride) {
#pragma tile sizes(4, 7)
#pragma tessera skew factor(1)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      roots[i][j] = __builtin_sqrtf(inputs[j * stride + i] - 0.25f);
}

int main(void) {
  static volatile int size = N;
  for (int index = 0; index < N * N; index++)
    inputs[index] = 1 + index % 5;
  feclearexcept(FE_ALL_EXCEPT);
  take_roots(size, size, size);
  printf("%g invalid=%d\n", roots[1][2], fetestexcept(FE_INVALID));
}
