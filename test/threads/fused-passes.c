// Passes over one matrix stay fused with threads, so that it is read once.
// RUN: %tessera -O2 -fpolly -fpolly-parallel -fpolly-ignore-func=main -Rpass=tessera %s -o %t 2>&1 \
// RUN:   | FileCheck %s
// RUN: %clang -O2 %s -o %t.ref && %t.ref > %t.expected
// RUN: env OMP_NUM_THREADS=1 %t | diff - %t.expected
// RUN: env OMP_NUM_THREADS=3 %t | diff - %t.expected
#include <stdio.h>

enum { ROW_COUNT = 1501, COLUMN_COUNT = 1703 };

// CHECK: remark: transformed the nest: fused the loops over 'a'{{.*}} doacross pipeline
__attribute__((noinline)) void
sum_rows_and_columns(int m, int n, double a[m][n], const double *x,
                     double *row_sums, double *column_sums) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      row_sums[i] += a[i][j] * x[j];
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      column_sums[j] += a[i][j] * x[i];
}

// CHECK: remark: transformed the nest: fused the loops over 'a'{{.*}} parallelized (strip_floor)
__attribute__((noinline)) void sum_rows_twice(int m, int n, double a[m][n],
                                              const double *x, double *sums,
                                              double *squares) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      sums[i] += a[i][j] * x[j];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      squares[i] += a[i][j] * a[i][j];
}

int main(void) {
  static double a[ROW_COUNT][COLUMN_COUNT], x[COLUMN_COUNT];
  static double results[4][COLUMN_COUNT];
  for (int j = 0; j < COLUMN_COUNT; j++) {
    x[j] = 1.0 / (j + 3);
    for (int i = 0; i < ROW_COUNT; i++)
      a[i][j] = (i * i + 7 * j) % 23 / 7.0;
  }
  sum_rows_and_columns(ROW_COUNT, COLUMN_COUNT, a, x, results[0], results[1]);
  sum_rows_twice(ROW_COUNT, COLUMN_COUNT, a, x, results[2], results[3]);
  for (int index = 0; index < 4; index++)
    for (int j = 0; j < COLUMN_COUNT; j++)
      printf("%a\n", results[index][j]);
}
