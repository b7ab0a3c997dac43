// The call of a kernel must not keep its function from being inlined into a
// caller that fuses multiply-adds.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: iterations in lanes
#include <stdio.h>

enum { N = 200 };
static volatile int size = N;
float starts[N];

static inline float sum_orbits(int n, const float *x) {
  float sum = 0;
  for (int i = 0; i < n; i++) {
    float value = x[i];
    for (int step = 0; step < n && value < 100; step++)
      value = value * value + 0.26f;
    sum += value;
  }
  return sum;
}

__attribute__((target("avx2,fma"), noinline)) float sum_fused(int n) {
  return sum_orbits(n, starts);
}

int main(void) {
  for (int i = 0; i < N; i++)
    starts[i] = i * 0.001f;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    printf("%a\n", sum_fused(size));
}
