// The unchecked order holds, though the outer check cannot be tested in advance.
// RUN: %tessera -O2 -w %s -o %t && %t | FileCheck %s
// CHECK: 9 9
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void shift(int m, int n, int limit, const int *flag,
                                     double (*c)[64]) {
#pragma tessera reverse
  for (int y = 0; y < m; y++) {
    if (flag[y]) {
      if (y >= limit)
        abort();
      c[y][63] = 1;
    }
#pragma tessera reverse unchecked
    for (int x = 0; x < n; x++)
      c[y][x + 1] = c[y][x];
  }
}
static double c[64][64], d[64][64];
int flag[64];
int main(void) {
  volatile int size = 60;
  for (int x = 0; x < 64; x++)
    c[0][x] = d[0][x] = x;
  shift(size, size, size, flag, c);
  shift(size, size, size - 50, flag, d);
  printf("%g %g\n", c[0][10], d[0][10]);
}
