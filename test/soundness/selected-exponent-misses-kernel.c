// The exponent is a choice between two invariants, which inlining makes constant.
// RUN: %same-output %s -O2 -fno-math-errno | FileCheck %s
// CHECK: transformed the nest
#include <math.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

static inline void raise_transposed(int n, double first, double second,
                                    const double *from, double *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i * n + j] = pow(from[j * n + i], j < i ? first : second);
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
  raise_transposed(size, 2, 2, left, result);
  print_hash();
  raise_transposed(size, -1, -1, left, result);
  print_hash();
}
