// Two levels of tiles, neither a multiple of the next, on a sum with a
// transpose.
#include "harness.h"

KERNEL void symmetrize(int n, const float *a, float *s) {
#pragma tessera loop(i2, j2) tile sizes(16, 16)
#pragma tessera tile sizes(120, 120) tile_ids(i2, j2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      s[i * n + j] = 0.5f * (a[i * n + j] + a[j * n + i]);
}

int main(void) {
  int n = extent(100, 4001);
  float *a = floats(n * n), *s = floats(n * n);
  while (timing())
    symmetrize(n, a, s);
}
