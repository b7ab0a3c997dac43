// Both arguments name one pointer, and a conditional store replaces it between two sweeps.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: 'accumulate': transformed the nest
#include <stdio.h>

enum { N = 100 };
static volatile int size = N;
static double first[N * N], second[N * N], result[N * N];

__attribute__((noinline)) void accumulate(int steps, int n, double **current,
                                          double **next, double *replacement,
                                          double *sums) {
  for (int t = 0; t < steps; t++) {
    if (t == 1)
      *current = replacement;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          sums[i * n + j] += (*current)[i * n + k] * (*next)[k * n + j];
    double *previous = *current;
    *current = *next;
    *next = previous;
  }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    first[i] = i % 13, second[i] = i % 7;
  double *matrix = first;
  accumulate(3, size, &matrix, &matrix, second, result);
  printf("%g %d\n", result[N + 1], matrix == second);
}
