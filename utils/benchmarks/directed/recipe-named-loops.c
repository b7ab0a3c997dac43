// The whole BLIS recipe, spelt out on named loops.
#include "harness.h"

KERNEL void multiply(int m, int n, int p, double a[m][p], double b[p][n],
                     double c[m][n]) {
#pragma tessera loop(j2) pack array(a)
#pragma tessera loop(i1) pack array(b)
#pragma tessera loop(i1, j1, k1, i2, j2)                                       \
    interchange permutation(j1, k1, i1, j2, i2)
#pragma tessera loop(i, j, k) tile sizes(96, 2048, 256) floor_ids(i1, j1, k1)  \
    tile_ids(i2, j2, k2)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

int main(void) {
  int m = extent(45, 901), n = extent(51, 1013), p = extent(39, 957);
  void *a = doubles(m * p), *b = doubles(p * n), *c = doubles(m * n);
  while (timing())
    multiply(m, n, p, a, b, c);
}
