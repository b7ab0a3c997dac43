// RUN: %compare %s -fpolly
#include "harness.h"

AS_WRITTEN(kept) {
#pragma tessera keep
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

AS_WRITTEN(kept_inside) {
  for (int i = 0; i < m; i++)
#pragma tessera keep
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

AS_WRITTEN(contradicted) {
// expected-warning@+1 {{'tile' was not applied: the nest is marked 'keep'}}
#pragma tile sizes(8, 8)
#pragma tessera keep
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(not_kept) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
