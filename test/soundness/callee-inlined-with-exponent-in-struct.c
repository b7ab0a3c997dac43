// Clang does not inline the large callee. Inlining it would expose the exponent in the
// constant struct, and turn pow(x, 0.5) into sqrt.
// RUN: %same-output %s -O2 -fno-math-errno | FileCheck %s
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

struct settings {
  double exponent;
};
static const struct settings root = {0.5};

double raise_value(double x, const struct settings *settings) {
  REPEAT_TEN(sink += 1; sink += 2; sink += 3; sink += 4; sink += 5; sink += 6;
             sink += 7; sink += 8;)
  return pow(x, settings->exponent);
}

__attribute__((noinline)) double multiply_matrices(int n, const double *a,
                                                   const double *b, double *c,
                                                   double x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  return raise_value(x, &root);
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
