// RUN: %compare %s -fpolly -O3 -march=native -fopenmp
// RUN: %compare %s -fpolly -fpolly-ignore-cost-model -DIGNORES_COSTS -Wno-source-uses-openmp -DELEMENT=float -fpolly-target-1st-cache-level-size=8192 -fpolly-target-2nd-cache-level-size=131072
#include "harness.h"
#include <math.h>

// PLAN: cache blocks
KERNEL(scaled_with_activation) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sum = a[0][j];
      for (int k = 0; k < p; k++)
        sum += 3 * a[i][k] * b[j][k];
      c[i][j] = sum > 0 ? sum : 0;
    }
}

// PLAN: cache blocks
KERNEL(symmetric) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * a[j][k];
}

// PLAN: cache blocks
KERNEL(min_plus) {
  for (int k = 0; k < p; k++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        c[i][j] = a[i][k] + b[k][j] < c[i][j] ? a[i][k] + b[k][j] : c[i][j];
}

// Only the largest sizes give it no term to skip.
// PLAN: versioned
// PLAN: cache blocks
KERNEL(skips_some_factors) {
  for (int i = 0; i < m; i++)
    for (int k = 0; k < p; k++) {
      Element factor = 2 * a[i][k];
      if (factor > 60 - m)
        for (int j = 0; j < n; j++)
          c[i][j] += factor * b[k][j];
    }
}

// As f2c writes it. Where no factor counts, the pointer is null.
__attribute__((noinline)) static void skip(int m, const int *n, int p, Row *a,
                                           Row *b, Row *c) {
  for (int i = 0; i < m; i++)
    for (int k = 0; k < p; k++)
      if (a[i][k] > 5000 - 100 * m)
        for (int j = 0; j < *n; j++)
          c[i][j] += a[i][k] * b[k][j];
}
// PLAN: versioned
// PLAN: cache blocks
KERNEL(size_behind_a_condition) { skip(m, m < 30 ? 0 : &n, p, a, b, c); }

// The sums wrap, and go on from the value that they find.
// Without AVX-512, the conversions are scalar and the gain is too small.
#if defined __AVX512F__ || defined IGNORES_COSTS
// PLAN: cache blocks
KERNEL(truncated_terms) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      unsigned sum = shuffled[j];
      for (int k = 0; k < p; k++)
        sum += (unsigned)((uint64_t)(int64_t)(a[i][k] * b[k][j] * 1e9) >> 3);
      c[i][j] = sum;
    }
}
#endif

// The call is the same in all lanes, although it may set errno.
// PLAN: cache blocks
KERNEL(root_of_a_weight) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += (sqrt(b[0][k] + 4) + k) * a[i][k] * b[k][j];
}

// PLAN: a register tile
KERNEL(nearest) {
  for (int i = 0; i < m; i++) {
    Element best = INFINITY;
    int where = 0;
    for (int j = 0; j < n; j++) {
      Element distance = 0;
      for (int k = 0; k < p; k++)
        distance += (a[i][k] - b[j][k]) * (a[i][k] - b[j][k]);
      if (distance < best) {
        best = distance;
        where = j;
      }
    }
    c[0][i] = where;
  }
}

// PLAN: cache blocks
KERNEL(interleaved_parts) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n / 2; j++) {
      Element re = 0, im = 0;
      for (int k = 0; k < p / 2; k++) {
        re += a[i][2 * k] * b[k][2 * j] - a[i][2 * k + 1] * b[k][2 * j + 1];
        im += a[i][2 * k] * b[k][2 * j + 1] + a[i][2 * k + 1] * b[k][2 * j];
      }
      c[i][2 * j] = re;
      c[i][2 * j + 1] = im;
    }
}

// PLAN: fission
// PLAN: cache blocks
KERNEL(in_place_through_scratch) {
  for (int i = 0; i < m; i++) {
    Element row[WIDTH];
    for (int j = 0; j < n; j++) {
      row[j] = 0;
      for (int k = 0; k < n; k++)
        row[j] += c[i][k] * b[k][j];
    }
    for (int j = 0; j < n; j++)
      c[i][j] = row[j];
  }
}

// PLAN: removed manual tiling
// PLAN: cache blocks
KERNEL(tiled_by_hand) {
  for (int ii = 0; ii < m; ii += 16)
    for (int kk = 0; kk < p; kk += 16)
      for (int i = ii; i < (ii + 16 < m ? ii + 16 : m); i++)
        for (int j = 0; j < n; j++)
          for (int k = kk; k < (kk + 16 < p ? kk + 16 : p); k++)
            c[i][j] += a[i][k] * b[k][j];
}

// PLAN: cache blocks
KERNEL(tiled_by_openmp) {
#pragma omp tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// PLAN: skew, a register tile
KERNEL(product_of_polynomials) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      ((Element *)c)[i + j] += a[0][i] * b[0][j];
}

// PLAN: fission
// PLAN: cache blocks
KERNEL(sum_beside_the_product) {
  Element total[WIDTH] = {0};
  for (int i = 0; i < m; i++)
    for (int k = 0; k < p; k++) {
      total[k] += a[i][k];
      for (int j = 0; j < n; j++)
        c[i][j] += a[i][k] * b[k][j];
    }
  record((long)total[p / 2]);
}
