// Manual unrolling, strip-mining and local accumulators are removed first.
// RUN: %compare %s -fpolly -O3 -march=native
// RUN: %compare %s -fpolly -O3 -march=native -DELEMENT=float -fpolly-parallel -fpolly-replay-decisions
#include "harness.h"

// PLAN: rerolled loops, cache blocks
KERNEL(variable_length_accumulators) {
  const int group_size = 4;
  for (int i = 0; i < m; i += group_size)
    for (int j = 0; j < n; j++) {
      Element sums[group_size];
      for (int r = 0; r < group_size; r++)
        sums[r] = b[j][p];
      for (int k = 0; k < p; k++)
        for (int r = 0; r < group_size; r++)
          sums[r] += a[i + r][k] * b[j][k];
      for (int r = 0; r < group_size; r++)
        c[i + r][j] = sums[r];
    }
}

// PLAN: rerolled loops, cache blocks
KERNEL(partial_tiles) {
#pragma tile
  for (int ii = 0; ii < m; ii += 4)
    for (int jj = 0; jj < n; jj += 16) {
      Element sums[4][16] = {0};
      int height = m - ii < 4 ? m - ii : 4, end = jj + 16 < n ? jj + 16 : n;
      for (int k = 0; k < p; k++)
        for (int i = 0; i < height; i++)
          for (int j = jj; j < end; j++)
            sums[i][j - jj] += a[ii + i][k] * b[k][j];
      for (int i = 0; i < height; i++)
        for (int j = jj; j < end; j++)
          c[ii + i][j] += sums[i][j - jj];
    }
}

// PLAN: rerolled loops, cache blocks
KERNEL(scalars_with_remainder) {
  for (int i = 0; i < m; i++) {
    int j = 0;
    for (; j + 3 <= n; j += 3) {
      Element first = 0, second = 0, third = 0;
      for (int k = 0; k < p; k++) {
        Element factor = 3 * a[i][k];
        first += factor * b[k][j];
        second += factor * b[k][j + 1];
        third += factor * b[k][j + 2];
      }
      c[i][j] += first;
      c[i][j + 1] += second;
      c[i][j + 2] += third;
    }
    for (; j < n; j++) {
      Element sum = 0;
      for (int k = 0; k < p; k++)
        sum += 3 * a[i][k] * b[k][j];
      c[i][j] += sum;
    }
  }
}

// PLAN: rerolled loops, cache blocks
KERNEL(whole_tiles) {
  for (int kk = 0; kk < p; kk += 8)
    for (int jj = 0; jj < n; jj += 8)
      for (int i = 0; i < m; i++)
        for (int k = kk; k < kk + 8; k++)
          for (int j = jj; j < jj + 8; j++)
            c[i][j] += a[i][k] * b[k][j];
}

// With 16 vector registers, four sums for each result leave no room for rows.
// PLAN: rerolled loops
// PLAN: register tile
KERNEL(partial_sums) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sums[4] = {0};
      for (int k = 0; k < p; k += 4)
        for (int r = 0; r < 4; r++)
          sums[r] += a[i][k + r] * b[j][k + r];
      c[i][j] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
}

// The directive refers to the source's loops.
// PLAN: interchange
KERNEL(directed) {
#pragma tessera interchange permutation(k, j)
  for (int j = 0; j < n; j += 2)
    for (int k = 0; k < p; k++) {
      c[0][j] += b[k][j];
      c[0][j + 1] += b[k][j + 1];
    }
}
