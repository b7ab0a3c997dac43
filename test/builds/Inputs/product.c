#include "product.h"

void automatic(int n, const double *a, const double *b, double *c) {
  int i, j, k;
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      for (k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

void directed(int n, const double *a, const double *b, double *c) {
  int i, j, k;
#pragma pack array(a, b)
#pragma tile sizes(TILE, TILE, TILE)
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      for (k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
