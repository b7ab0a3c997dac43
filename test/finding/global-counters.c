// Counters may be static or global variables, and keep their final values.
// RUN: %compare %s -O2 -march=native
// RUN: %compare %s -O3
#include "harness.h"

int i, j, k;

KERNEL(global) {
  i = j = k = -1;
#pragma tile
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++)
      for (k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
  record(i);
  record(j);
  record(k);
}

// No pointer can reach these, so bytes may be stored too.
KERNEL(static_beside_bytes) {
  static int row, column;
  unsigned char *bytes = (unsigned char *)c;
#pragma tessera interchange
  for (row = 0; row < m; row++)
    for (column = 0; column < n; column++)
      bytes[column * sizeof(Row) + row * sizeof(Element)] = row + column;
  record(column);
}

KERNEL(one_nest_after_another) {
#pragma tile sizes(8, 8)
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++)
      c[j][i] = a[i][j];
#pragma tile sizes(8, 8)
  for (k = 0; k < p; k++)
    for (i = 0; i < n; i++)
      b[k][i] += j;
  record(i);
}

KERNEL(goes_on_from_the_last_value) {
#pragma tile sizes(8, 8)
  for (i = 0; i < m / 2; i++)
    for (j = 0; j < n; j++)
      c[j][i] = a[i][j];
#pragma tile sizes(8, 8)
  for (; i < m; i++)
    for (j = 0; j < n; j++)
      c[j][i] += b[i][j];
}

AS_WRITTEN(a_pointer_may_reach_them) {
  int *cells = (int *)c;
// expected-warning@+1 {{has no induction variable}}
#pragma tessera interchange
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++)
      cells[2 * (j * WIDTH + i)] = 1;
}
