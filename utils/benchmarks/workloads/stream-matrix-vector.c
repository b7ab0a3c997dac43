// A x and A^T y, written as two passes over the matrix.
#include "harness.h"

KERNEL void both_products(int m, int n, double a[m][n], const double *x,
                          const double *y, double *ax, double *aty) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      ax[i] += a[i][j] * x[j];
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      aty[j] += a[i][j] * y[i];
}

int main(void) {
  int m = extent(61, 3001), n = extent(74, 3103);
  void *a = doubles(m * n);
  double *x = doubles(n), *y = doubles(m), *ax = doubles(m), *aty = doubles(n);
  while (timing())
    both_products(m, n, a, x, y, ax, aty);
}
