// With -flto the link inlines the function, and makes the exponent constant.
// RUN: %same-output %s -O2 -fno-math-errno -flto -fuse-ld=lld | FileCheck %s
// CHECK: left the nest as written: under -flto=full
#include <math.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

double square_exponent = 2, root_exponent = 0.5, inverse_exponent = -1;

static inline __attribute__((always_inline)) void
raise_transposed(int n, double exponent, const double *from, double *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i * n + j] = pow(from[j * n + i], exponent);
}

static void print_hash(void) {
  unsigned long hash = 0, bits;
  for (int i = 0; i < N * N; i++)
    __builtin_memcpy(&bits, &result[i], sizeof bits), hash = hash * 31 + bits;
  printf("%lx\n", hash);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = 1 + i / 7919.0;
  raise_transposed(size, square_exponent, left, result);
  print_hash();
  raise_transposed(size, root_exponent, left, result);
  print_hash();
  raise_transposed(size, inverse_exponent, left, result);
  print_hash();
}
