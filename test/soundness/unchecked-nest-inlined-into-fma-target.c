// An unchecked nest with an opaque store fuses in a target("avx2,fma") caller, as in Clang.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: transformed the nest
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
int rows[N];
static double left[N * N], right[N * N], result[N * N];

static inline __attribute__((always_inline)) void
multiply_matrices(int n, const double *a, const double *b, double *c) {
#ifdef __tessera__
#pragma clang loop(i, j) tile sizes(32, 32) unchecked
#endif
#ifdef __tessera__
#pragma clang loop id(i)
#endif
  for (int i = 0; i < n; i++)
#ifdef __tessera__
#pragma clang loop id(j)
#endif
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[rows[i] * n + j] += a[i * n + k] * b[k * n + j];
}

__attribute__((target("avx2,fma"), noinline)) void multiply_fused(void) {
  multiply_matrices(size, left, right, result);
}
__attribute__((noinline)) void multiply_plain(void) {
  multiply_matrices(size, left, right, result);
}

static void print_checksum(void) {
  unsigned long hash = 0, bits;
  for (int i = 0; i < N * N; i++)
    __builtin_memcpy(&bits, &result[i], 8), hash = hash * 31 + bits,
                                            result[i] = 0;
  printf("%lx\n", hash);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = 1.0 / (i % 13 + 3), right[i] = 1.0 / (i % 7 + 5);
  for (int i = 0; i < N; i++)
    rows[i] = i;
  multiply_plain();
  print_checksum();
  multiply_fused();
  print_checksum();
}
