// A bare directive on the textbook product: Tessera picks the blocks and what
// to pack.
#include "harness.h"

KERNEL void multiply(int m, int n, int p, const float *a, const float *b,
                     float *c) {
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  int m = extent(45, 901), n = extent(51, 1013), p = extent(39, 957);
  float *a = floats(m * p), *b = floats(p * n), *c = floats(m * n);
  while (timing())
    multiply(m, n, p, a, b, c);
}
