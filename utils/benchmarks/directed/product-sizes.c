// A perfect nest with the cache blocks given and both operands packed.
#include "harness.h"

KERNEL void multiply(int m, int n, int p, const double *a, const double *b,
                     double *c) {
#pragma pack array(a, b)
#pragma tile sizes(1024, 256, 256)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += a[i * p + k] * b[k * n + j];
}

int main(void) {
  int m = extent(45, 901), n = extent(51, 1013), p = extent(39, 957);
  double *a = doubles(m * p), *b = doubles(p * n), *c = doubles(m * n);
  while (timing())
    multiply(m, n, p, a, b, c);
}
