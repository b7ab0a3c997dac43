// The nest overwrites the size or the address of a table of rows before it uses
// the table. The alias check must not read the table with the old values.
// RUN: %same-output %s -O2 | FileCheck %s
// RUN: %same-output %s -O3 -march=native -fno-strict-aliasing | FileCheck %s
#include "Inputs/guard-page.h"
#include <stdio.h>

enum { N = 64 };
static volatile int size = N;
static int left[N * N], right[N * N], result[N * N], *rows[N];

// CHECK: 'write_rows': transformed the nest
__attribute__((noinline)) void write_rows(const int *row_count, int n, int **c,
                                          const int *a, const int *b) {
  for (int i = 0; i < *row_count; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i * n + k] * b[k * n + j];
}

// CHECK: 'read_rows': transformed the nest
__attribute__((noinline)) void read_rows(const int *row_count, int n, int *c,
                                         int **a, const int *b) {
  for (int i = 0; i < *row_count; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i][k] * b[k * n + j];
}

// CHECK: 'set_table': transformed the nest
__attribute__((noinline)) void set_table(int n, int ***slots, int ***table,
                                         int *c, const int *b) {
  for (int i = 0; i < n; i++) {
    slots[i] = rows;
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += (*table)[i][k] * b[k * n + j];
  }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = -1, right[i] = 1, rows[i % N] = left + i % N * N;
  int **one_row = allocate_before_guard_page(sizeof(int *));

  // The first row lowers the count from N to 0.
  *one_row = result;
  result[0] = N;
  write_rows(result, size, one_row, left, right);
  printf("%d %d\n", result[0], result[1]);

  *one_row = left;
  result[0] = N;
  read_rows(result, size, result, one_row, right);
  printf("%d %d\n", result[0], result[1]);

  static int **slots[N];
  set_table(size, slots, slots, result, right);
  printf("%d\n", result[N + 1]);

  // Without an overlap, the kernels run.
  static int row_count = N;
  write_rows(&row_count, size, rows, result, right);
  printf("%d\n", left[N + 1]);
}
