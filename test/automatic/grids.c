// Small caches make these grids large.
// RUN: %compare %s -fpolly -fpolly-ignore-cost-model -O3 -march=native -fpolly-target-1st-cache-level-size=1024 -fpolly-target-2nd-cache-level-size=16384
// RUN: %compare %s -fpolly -fpolly-ignore-cost-model -DELEMENT=float -fpolly-target-1st-cache-level-size=256 -fpolly-target-2nd-cache-level-size=8192
#include "harness.h"

// PLAN: time-tiled
KERNEL(copy_back) {
  for (int t = 0; t < p; t++) {
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        b[y][x] = (a[y - 1][x] + a[y + 1][x] + a[y][x - 1] + a[y][x + 1]) / 4;
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        a[y][x] = b[y][x];
  }
}

KERNEL(flipped_parity) {
  Row(*planes)[WIDTH] = (Row(*)[WIDTH])a;
  for (int t = 0; t < p; t++)
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        planes[~t & 1][y][x] =
            (planes[t & 1][y - 1][x] + planes[t & 1][y][x + 1]) / 2;
}

// PLAN: time-tiled
KERNEL(red_black) {
  for (int t = 0; t < p; t++)
    for (int colour = 0; colour < 2; colour++)
      for (int y = 1; y < m - 1; y++)
        for (int x = 1; x < n - 1; x++)
          if ((x + y) % 2 == colour)
            a[y][x] =
                (a[y - 1][x] + a[y][x - 1] + a[y][x + 1] + a[y + 1][x]) / 5;
}

// PLAN: skew
KERNEL(in_place) {
  for (int t = 0; t < p; t++)
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        a[y][x] = (a[y - 1][x] + a[y][x - 1] + a[y][x + 1] + a[y + 1][x]) / 5;
}

// PLAN: peeled boundary iterations
KERNEL(periodic) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++)
      b[y][x] = a[(y + 1) % m][x] + a[y][(x + 1) % n] - a[y][(x + n - 1) % n];
}

// PLAN: peeled boundary iterations
KERNEL(window_on_a_torus) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      Element sum = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          sum += a[(y + dy + m) % m][(x + dx + n) % n];
      b[y][x] = sum;
    }
}

// PLAN: peeled boundary iterations
KERNEL(clamped_window) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      Element sum = 0;
      for (int d = -p / 16; d <= p / 16; d++)
        sum += a[y][x + d < 0 ? 0 : x + d >= n ? n - 1 : x + d];
      b[y][x] = sum;
    }
}

// PLAN: a register tile
KERNEL(window_on_every_other_sample) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n / 2; x++) {
      Element sum = 0;
      for (int d = 0; d < p / 8; d++)
        sum += a[y][2 * x + d] * b[0][d];
      c[y][x] = sum;
    }
}

// PLAN: index-set split
KERNEL(shortest_paths) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        Element detour = a[i][k] > a[k][j] ? a[i][k] : a[k][j];
        a[i][j] = detour < a[i][j] ? detour : a[i][j];
      }
}

// PLAN: a register tile
KERNEL(transpose) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[j][i] = a[i][j];
}

// PLAN: fused the loops over 'a'
KERNEL(both_matrix_vector_products) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[0][i] += a[i][j] * b[0][j];
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      b[1][j] += a[i][j] * c[1][i];
}

// PLAN: a register tile
KERNEL(product_without_the_diagonal) {
  for (int i = 0; i < n; i++) {
    Element sum = 0;
    for (int j = 0; j < n; j++)
      if (j != i)
        sum += a[i][j] * b[0][j];
    c[0][i] = sum;
  }
}

// PLAN: skewed, unroll-and-jam
KERNEL(row_above_only_below_the_diagonal) {
  Element *rows[WIDTH];
  for (int i = 0; i < m; i++)
    rows[i] = c[shuffled[i]];
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      rows[i][j] =
          (i <= j ? rows[i][j - 1] : rows[i - 1][j] + rows[i][j - 1]) / 3 +
          a[i][j];
}

// Where they are not read, the first lies before the array and the second is
// not yet written.
// PLAN: skewed, unroll-and-jam
KERNEL(neighbours_of_one_row_or_column) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++) {
      Element next = (c[i - 1][j] + c[i][j - 1]) / 2;
      if (i == 20)
        next += c[39 - i][j];
      if (j == 1)
        next += c[i - 1][j + 2];
      c[i][j] = next / 2;
    }
}
