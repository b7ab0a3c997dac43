// *first_row is null before the nest. The nest sets it through rows before it is dereferenced.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: 'multiply_and_index': transformed the nest
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];
static const double *row_table[N];

__attribute__((noinline)) void multiply_and_index(int n, const double *a,
                                                  const double *b, double *c,
                                                  const double **rows,
                                                  const double **first_row) {
  for (int i = 0; i < n; i++) {
    rows[i] = a + i * n;
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += (*first_row)[1] * a[i * n + k] * b[k * n + j];
  }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = i % 13, right[i] = i % 7;
  multiply_and_index(size, left, right, result, row_table, &row_table[0]);
  printf("%g\n", result[N + 1]);
}
