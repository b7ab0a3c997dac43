// Register tiles across bounds and conditions with remainders. The test for an
// empty tile is approximate there, so the masks must be exact.
// RUN: %compare %s -O3 -march=native
// RUN: %compare %s -O2 -DELEMENT=float
#include "harness.h"

KERNEL(ragged_sums) {
#pragma tile sizes(32, 48)
#pragma tessera skew factor(2)
  for (int j = 0; j < n; j++)
    for (int k = 0; k < p - (j + m) % 8; k++)
      c[0][j] += a[j][k] + b[1][k];
}

KERNEL(sparse_columns) {
#pragma tile sizes(32, 32, 32)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        if ((j + k) % 50 == 0)
          c[i][j] += a[i][k] * b[k][j];
}

KERNEL(checkerboard) {
#pragma tile sizes(32, 32, 32)
  for (int i = 0; i < m; i++)
    for (int j = i % 2; j < n; j += 2)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// A row outside the domain must not divide by its zero.
KERNEL(guarded_division) {
#pragma tile sizes(32, 32, 32)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        if (i % 37 == 5)
          c[i][j] += a[i][k] * b[k][j] + shuffled[k] / (i % 37);
}
