// Clang folds pow(x, 0.5) to sqrt, which a partial tile must do too.
// RUN: %same-output %s -O3 -march=native -fno-math-errno | FileCheck %s
// CHECK: transformed the nest
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 300 };
static volatile int size = N;
static double input[N * N], output[N * N];

__attribute__((noinline)) void raise_transposed(int n, const double *from,
                                                double *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double x = from[j * n + i];
      to[i * n + j] = pow(x, 0.5);
    }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    input[i] = 1 + i / 79190.0;
  raise_transposed(size, input, output);
  unsigned long hash = 0, bits;
  for (int i = 0; i < N * N; i++)
    memcpy(&bits, &output[i], sizeof bits), hash = hash * 31 + bits;
  printf("%lx\n", hash);
}
