// Manual dispatch: Clang inlines the nest into a caller whose target has FMA, and fuses there.
// The difference needs a baseline target without FMA, as with plain -O2.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: 'multiply': transformed the nest
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

static inline __attribute__((always_inline)) void
multiply(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

__attribute__((noinline, target("avx2,fma"))) void
multiply_avx2(int n, const double *a, const double *b, double *c) {
  multiply(n, a, b, c);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = 1.0 / (i % 97 + 1), right[i] = 1.0 / (i % 89 + 3);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    multiply_avx2(size, left, right, result);
  for (int i = 0; i < 8; i++)
    printf("%a\n", result[i]);
}
