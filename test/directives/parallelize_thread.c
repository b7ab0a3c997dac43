// RUN: export OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive
// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // outer, line
// CHECK-NEXT: #pragma omp parallel for
// CHECK-NEXT: for (long i
KERNEL(outer) {
#pragma tessera parallelize_thread
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

AS_WRITTEN(illegal) {
// expected-warning-re@+1 {{'parallelize_thread' was not applied: {{.*}}'c[i - 1][j]'}}
#pragma tessera parallelize_thread
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j];
}

// CHECK-LABEL: // inner, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: #pragma omp parallel for
// CHECK-NEXT: for (long j
KERNEL(inner) {
#pragma tessera loop(j) parallelize_thread
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j];
}

// Each thread has its own sums and buffers.
// CHECK-LABEL: // tiles, line
// CHECK: #pragma omp parallel for
// CHECK-NEXT: for (long i_floor
KERNEL(tiles) {
#pragma tessera parallelize_thread
#pragma pack array(a, b)
#pragma tile sizes(16, 32, 16)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

AS_WRITTEN(shared_sum) {
  Element sum = 0;
// expected-warning-re@+1 {{'parallelize_thread' was not applied: {{.*}}'sum'}}
#pragma tessera parallelize_thread
  for (int i = 0; i < m; i++)
    sum += a[0][i];
  c[0][0] = sum;
}

KERNEL(two_levels) {
#pragma tessera parallelize_thread
  for (int i = 0; i < m; i++)
#pragma tessera parallelize_thread
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}
