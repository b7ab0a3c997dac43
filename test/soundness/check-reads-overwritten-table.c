// A check reads `table` indirectly, and the nest overwrites it.
// RUN: %same-output %s -O2 -march=native | FileCheck %s
// CHECK: reads data that a store in the nest may overwrite
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void fill(int n, int *c, const int *a,
                                    const int *order, const int *table,
                                    const int *length) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = a[j * n + i];
      if (length[table[order[i]]] <= 0)
        abort();
    }
}
static int c[64 * 64], a[64 * 64], length[1] = {1}, order[64];
int main(void) {
  volatile int size = 64;
  for (int i = 0; i < size; i++)
    order[i] = i;
  c[1] = 1 << 30; // Overwritten with 0 at i = 0, and read at i = 1.
  fill(size, c, a, order, c, length);
  printf("%d\n", c[1]);
}
