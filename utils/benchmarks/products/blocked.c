// Each element's sum runs in the textbook's order, so Clang gives the
// textbook's bits, in seconds where that takes minutes.
#include "product.h"

enum { Block = 16 };

void multiply(int m, int n, int p, const REAL *a, const REAL *b, REAL *c) {
  for (int at = 0; at < m * n; at++)
    c[at] = 0;
  for (int first = 0; first < p; first += Block)
    for (int i = 0; i < m; i++)
      for (int k = first; k < first + Block && k < p; k++)
        for (int j = 0; j < n; j++)
          c[i * n + j] += a[i * p + k] * b[k * n + j];
}
