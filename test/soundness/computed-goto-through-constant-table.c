// Inlining get_start_state makes the load from the constant table of labels foldable.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: transformed the nest
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

static int get_start_state(void) { return 1; }

__attribute__((noinline)) int multiply_matrices(int n, const double *a,
                                                const double *b, double *c,
                                                int mode) {
  static void *const targets[] = {&&first, &&second};
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  goto *targets[get_start_state()];
first:
  puts("first");
  return 1;
second:
  puts("second");
  return 2;
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = i % 13, right[i] = i % 7;
  int status = multiply_matrices(size, left, right, result, size > 1);
  printf("%d %g\n", status, result[N + 1]);
}
