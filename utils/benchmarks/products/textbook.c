// The product as it is usually written.
#include "product.h"

void multiply(int m, int n, int p, const REAL *a, const REAL *b, REAL *c) {
#ifdef DIRECTED
#pragma tile
#endif
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      REAL sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
