// The textbook product: flat arrays, a scalar sum, no restrict.
#include "harness.h"

KERNEL void multiply(int m, int n, int p, const double *a, const double *b,
                     double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  int m = extent(45, 901), n = extent(51, 1013), p = extent(39, 957);
  double *a = doubles(m * p), *b = doubles(p * n), *c = doubles(m * n);
  while (timing())
    multiply(m, n, p, a, b, c);
}
