// A uint64_t product in a subscript wraps modulo 2^64, although seed is below 2^48.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: 'scale_rows':
#include <stdint.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static volatile uint64_t milliseconds = 1799413603000;
static double input[N * N], output[N * N];
static const double weights[7] = {1, 2, 3, 4, 5, 6, 7};

__attribute__((noinline)) void scale_rows(int n, uint64_t seed,
                                          const double *from, double *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i * n + j] = from[j * n + i] * weights[(seed * 16777619 + i) % 7];
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    input[i] = 1;
  scale_rows(size, milliseconds, input, output);
  printf("%g %g %g\n", output[0], output[N], output[2 * N]);
}
