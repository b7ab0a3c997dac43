// With 3 or 7 threads, a thread's share starts and ends in mid-row. The
// largest size has one thread, since a partial row may be too small for the
// kernel that has to store first.
// RUN: export OMP_WAIT_POLICY=passive
// RUN: env OMP_NUM_THREADS=3 %compare %s -fopenmp -fpolly -O3 -march=native
// RUN: env OMP_NUM_THREADS=7 %compare %s -fopenmp -fpolly
#include "harness.h"

// Threads would race on overlapping arrays.
#define RETURN_IF_OVERLAPPING                                                  \
  if (b - a < WIDTH)                                                           \
  return

// PLAN: into 2 loops, cache blocks
KERNEL(two_loops) {
  RETURN_IF_OVERLAPPING;
#pragma omp parallel for collapse(2) if (m <= 64)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// PLAN: into 3 loops, cache blocks
KERNEL(three_loops_in_chunks) {
  RETURN_IF_OVERLAPPING;
#pragma omp parallel for collapse(3) schedule(static, 4321) if (m <= 64)
  for (int batch = 0; batch < 2; batch++)
    for (long i = 0; i < m / 2; i++)
      for (int j = n; j > 0; j--)
        for (int k = 0; k < p; k++)
          c[batch * 64 + i][n - j] += a[i][k] * b[k][n - j];
}

// PLAN: recombined the digits of 'batch', cache blocks
KERNEL(contiguous_batches) {
  RETURN_IF_OVERLAPPING;
  int batch_count = m / 4 + 1, row_count = n % 3 + 2, stride = WIDTH - m % 2;
  Element *input = *a, *output = *c;
#pragma omp parallel for collapse(2) if (m <= 64)
  for (int batch = 0; batch < batch_count; batch++)
    for (int row = 0; row < row_count; row++) {
      Element *in = input + batch * row_count * stride + row * stride;
      for (int k = 0; k < p; k++)
        for (int j = 0; j < n; j++)
          output[(batch * row_count + row) * stride + j] += in[k] * b[k][j];
    }
}
