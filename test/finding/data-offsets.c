// Bounds and offsets that are data, and invariant in the inner loops.
// RUN: %compare %s -O3 -march=native -fpolly
// RUN: %compare %s -O2 -march=native -fpolly -DELEMENT=float -fpolly-parallel
#include "harness.h"

static int row_start[WIDTH + 1], columns[WIDTH * WIDTH];

// Every fifth row is empty, and the columns are unsorted and may repeat.
__attribute__((noinline)) static void fill_pattern(int row_count) {
  for (int row = 0, entry = 0; row < row_count; row_start[++row] = entry)
    for (int count = row % 5 != 4 ? 20 + shuffled[row] % 50 : 0; count > 0;
         count--)
      columns[entry++] = shuffled[(row + count * count) % WIDTH];
}

// PLAN: register tile
KERNEL(sparse_times_dense) {
  fill_pattern(m);
  for (int i = 0; i < m; i++)
    for (int entry = row_start[i]; entry < row_start[i + 1]; entry++)
      for (int j = 0; j < n; j++)
        (*c)[i * n + j] += (*a)[entry] * (*b)[columns[entry] * n + j];
}

// PLAN: register tile
KERNEL(sparse_times_dense_by_sums) {
  fill_pattern(m);
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sum = 0;
      for (int entry = row_start[i]; entry < row_start[i + 1]; entry++)
        sum += (*a)[entry] * b[columns[entry]][j];
      c[i][j] = sum;
    }
}

// PLAN: vectorized
KERNEL(knapsack) {
  Element(*best)[8 * WIDTH] = (void *)c;
  for (int i = 1; i < m / 8; i++)
    for (int w = 0; w < 8 * n; w++)
      if (shuffled[i] <= w) {
        Element with_item = a[0][i] + best[i - 1][w - shuffled[i]];
        best[i][w] = with_item > best[i - 1][w] ? with_item : best[i - 1][w];
      } else {
        best[i][w] = best[i - 1][w];
      }
}

// Some weights are shorter than a vector.
// PLAN: vectorized
KERNEL(knapsack_in_one_row) {
  Element *best = *c;
  for (int i = 1; i < m; i++)
    for (int w = 8 * n; w >= shuffled[i]; w--) {
      Element with_item = (best[w - shuffled[i]] + a[0][i]) * b[0][i] / 4;
      best[w] = with_item > best[w] ? with_item : best[w];
    }
}
