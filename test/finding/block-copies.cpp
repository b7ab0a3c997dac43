// memset, memcpy and std::copy in a nest are loops of the model.
// RUN: %compare %s -O3 -march=native
#include "harness.h"
#include <algorithm>
#include <cstring>

KERNEL(cleared_row) {
#pragma tile
  for (int i = 0; i < m; i++) {
    std::memset(c[i], 0, n * sizeof(Element));
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        c[i][j] += a[i][k] * b[k][j];
  }
}

KERNEL(bytes_and_triangles) {
#pragma tessera reverse
  for (int i = 0; i < m; i++) {
    std::memset(c[i], 0x3f, sizeof(Row));
    std::memcpy(c[i] + 1, a[i] + 2, i * sizeof(Element));
  }
}

KERNEL(whole_grid) {
  Element *u = *a, *next = *b;
  int width = n + 2;
#pragma tile
  for (int t = 0; t < p; t++) {
    for (int y = 1; y <= m; y++)
      for (int x = 1; x <= n; x++)
        next[y * width + x] =
            (u[(y - 1) * width + x] + u[y * width + x + 1]) / 2;
    std::copy(next, next + width * (m + 2), u);
  }
}

AS_WRITTEN(rows_depend) {
// expected-warning@+1 {{'reverse' was not applied}}
#pragma tessera reverse
  for (int i = 0; i < m; i++)
    std::memcpy(c[i + 1], c[i], n * sizeof(Element));
}

AS_WRITTEN(moves_within_a_row) {
// expected-warning@+1 {{has its source and its destination in one array}}
#pragma tessera reverse
  for (int i = 0; i < m; i++)
    std::memmove(c[i] + 1, c[i], n * sizeof(Element));
}

KERNEL(flat_loops) {
  Element *u = *a, *next = *b, sum = 0;
#pragma tessera unrolling factor(2)
  for (int t = 0; t < p; t++) {
    std::fill(next, next + m * n, 0.5);
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        next[y * n + x] = (u[(y - 1) * n + x] + u[y * n + x + 1]) / 2;
    for (int i = 0; i < m * n; i++) {
      u[i] = next[i] - c[0][t];
      sum += u[i];
    }
  }
  c[1][0] = sum;
}
