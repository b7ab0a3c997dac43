// Clang inlines multiply_add, unfused, into the large callee, and does not inline that
// into the function with FMA.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: transformed the nest
#include <math.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static volatile int sink;
static double left[N * N], right[N * N], result[N * N];

#define REPEAT_TEN(statement)                                                  \
  statement statement statement statement statement statement statement        \
      statement statement statement

static double multiply_add(double x) { return x * x - 1; }

double evaluate_residual(double x) {
  REPEAT_TEN(sink += 1; sink += 2; sink += 3; sink += 4; sink += 5; sink += 6;
             sink += 7; sink += 8;)
  return multiply_add(x);
}

__attribute__((noinline, target("avx2,fma"))) double
multiply_matrices(int n, const double *a, const double *b, double *c,
                  double x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  return evaluate_residual(x);
}

int main(void) {
  unsigned long hash = 0, bits;
  for (int i = 0; i < 20000; i++) {
    double value =
        multiply_matrices(i ? 1 : size, left, right, result, 1 + i / 7919.0);
    __builtin_memcpy(&bits, &value, sizeof bits), hash = hash * 31 + bits;
  }
  printf("%lx\n", hash);
}
