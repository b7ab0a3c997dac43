// 64-bit values that wrap around before they are compared or divided.
// RUN: %same-output %s -O2 | FileCheck %s
#include <stdint.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double input[N * N], output[N * N];

#define NEST(name, condition)                                                  \
  __attribute__((noinline)) void name(uint64_t n, uint64_t seed,               \
                                      const double *from, double *to) {        \
    _Pragma("tessera interchange") for (uint64_t i = 0; i < n;                 \
                                        i++) for (uint64_t j = 0; j < n; j++)  \
        to[i * n + j] += condition ? from[j * n + i] : 1;                      \
  }

// CHECK-COUNT-5: transformed the nest
NEST(compare, seed * 16777216 + i > j)
NEST(compare_signed, (int64_t)(seed * 16777216 + i) < (int64_t)j)
NEST(compare_equal, seed * 16777216 + i == j)
NEST(divide, (seed * 1000003 + j) / 4 % 3)
NEST(shift_twice, (i << 25 << 8) + (seed << 20) > j)

int main(void) {
  for (int i = 0; i < N * N; i++)
    input[i] = i;
  void (*nests[])(uint64_t, uint64_t, const double *, double *) = {
      compare, compare_signed, compare_equal, divide, shift_twice};
  for (int index = 0; index < 5; index++)
    for (int shift = 0; shift < 64; shift++) {
      nests[index](size, (uint64_t)1 << shift, input, output);
      double sum = 0;
      for (int i = 0; i < N * N; i++)
        sum += output[i];
      printf("%a\n", sum);
    }
}
