// The source overwrites index[1] before a check subscripts an array with it.
// RUN: %same-output %s -O2 -march=native | FileCheck %s
// CHECK: reads data that a store in the nest may overwrite
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void fill(int n, int **rows, const int *a,
                                    const int *index, const int *length) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      rows[i][j] = a[j * n + i];
      if (length[index[i]] <= 0)
        abort();
    }
}
static int cells[64][64], a[64 * 64], length[1] = {1}, *rows[64];
int main(void) {
  volatile int size = 64;
  for (int i = 0; i < size; i++)
    rows[i] = cells[i];
  cells[0][1] = 1 << 30; // Overwritten with 0 at i = 0, and read at i = 1.
  fill(size, rows, a, cells[0], length);
  printf("%d\n", cells[0][1]);
}
