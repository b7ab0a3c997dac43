// RUN: export OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive
// RUN: %compare %s -fopenmp -O3 -march=native
// RUN: %compare %s -fopenmp %loops | FileCheck %s
// RUN: %compare %s
#include "harness.h"

// Threads would race on overlapping arrays.
#define APART                                                                  \
  if (b - a < WIDTH)                                                           \
  return

// A directive applies to each thread's share.
// CHECK: for (long i_floor
// CHECK-NEXT: for (long j_floor
KERNEL(share) {
  APART;
#pragma omp parallel for
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(packed_share) {
  APART;
#pragma omp parallel for
#pragma pack array(a, b)
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(dynamic_chunks) {
  APART;
#pragma omp parallel for schedule(dynamic, 20)
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(static_chunks) {
  APART;
#pragma omp parallel for schedule(static, 20)
#pragma tessera interchange
  for (int i = m - 1; i > 0; i -= 2)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(for_in_a_region) {
  APART;
#pragma omp parallel
#pragma omp for nowait
#pragma tessera loop(j, k) interchange
  for (unsigned long i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(inside_collapse) {
  APART;
#pragma omp parallel for collapse(2)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
#pragma tessera unrolling factor(4)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(around_simd) {
  APART;
#pragma tile sizes(8)
  for (int i = 0; i < m; i++)
#pragma omp simd
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(under_simd) {
  APART;
#pragma omp simd
#pragma tile sizes(8)
  for (int i = 0; i < m; i++)
    c[0][i] += a[0][i];
}

KERNEL(tiles_across_simd) {
  APART;
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
#pragma omp simd
      for (int k = 0; k < p; k++)
        c[i][k] += a[j][k];
    }
}

// Each share is checked as any nest is.
AS_WRITTEN(illegal_share) {
// expected-warning@+2 {{'interchange' was not applied}}
#pragma omp parallel for num_threads(1)
#pragma tessera interchange
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 1];
}
