// An array that each iteration writes before it reads does not order them.
// RUN: %compare %s -O3 -march=native
#include "harness.h"

KERNEL(declared_in_the_body) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element pair[2] = {0};
      for (int k = 0; k < 2; k++)
        pair[1 - k] += a[i + k][j];
      c[i][j] = pair[0] / pair[1];
    }
}

KERNEL(last_values_stay) {
  Element *sum = b[WIDTH - 1];
#pragma tessera reverse
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) {
      sum[j] = 0;
      for (int k = 0; k < n; k++)
        sum[j] += c[i][k] * a[k][j];
    }
    for (int j = 0; j < n; j++)
      c[i][j] = sum[j];
  }
}

KERNEL(read_after_the_nest) {
  Element factor[WIDTH] = {0};
#pragma tile
  for (int i = 0; i < m; i++) {
    factor[0] = a[i][0];
    for (int j = 1; j < n; j++)
      factor[j] = a[i][j] - factor[j - 1] / 4;
    for (int j = n - 2; j >= 0; j--)
      c[i][j] -= factor[j] * c[i][j + 1] / 8;
  }
  for (int j = 0; j < WIDTH; j++)
    b[0][j] = factor[j];
}

AS_WRITTEN(reads_the_iteration_before) {
  Element *row = b[WIDTH - 1];
// expected-warning@+1 {{'reverse' was not applied}}
#pragma tessera reverse
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      row[j] = a[i][j];
      c[i][j] = row[j + 1];
    }
}

AS_WRITTEN(written_under_a_condition) {
  Element *row = b[WIDTH - 1];
// expected-warning@+1 {{'reverse' was not applied}}
#pragma tessera reverse
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      if (a[i][j] > 0)
        row[j] = a[i][j];
      c[i][j] = row[j];
    }
}

AS_WRITTEN(last_iteration_writes_less) {
  Element *row = b[WIDTH - 1];
// expected-warning@+1 {{'reverse' was not applied}}
#pragma tessera reverse
  for (int i = 0; i < m; i++) {
    for (int j = i; j < m; j++)
      row[j] = a[i][j];
    for (int j = i; j < m; j++)
      c[i][j] = row[m - 1 - j + i];
  }
}
