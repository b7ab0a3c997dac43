// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // permutation, line
// CHECK-NEXT: for (long k = 0; k <= p - 1; k++)
// CHECK-NEXT: for (long i = 0; i <= m - 1; i++)
// CHECK-NEXT: for (long j = 0; j <= n - 1; j++)
KERNEL(permutation) {
#pragma tessera interchange permutation(k, i, j)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

AS_WRITTEN(illegal) {
// expected-warning-re@+1 {{'interchange' was not applied: {{.*}}'c[i - 1][j + 1]'}}
#pragma tessera interchange permutation(j, i)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 1];
}

// CHECK-LABEL: // two_loops, line
// CHECK-NEXT: for (long j
// CHECK-NEXT: for (long i
KERNEL(two_loops) {
#pragma tessera interchange
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      c[i][j] += c[i - 1][j - 1];
}

// The floor loops are nested as their source loops are, in any order of names.
// CHECK-LABEL: // floor_loops, line
// CHECK-NEXT: for (long j1
// CHECK-NEXT: for (long i1
KERNEL(floor_loops) {
#pragma tessera interchange
#pragma tessera loop(j, i) tile sizes(4, 8) floor_ids(j1, i1)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += 1;
}

// CHECK-LABEL: // new_names, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: for (long x = 0; x <= p - 1; x++)
// CHECK-NEXT: for (long y = -n + 1; y <= 0; y++)
KERNEL(new_names) {
#pragma tessera loop(y) reverse
#pragma tessera loop(j, k) interchange permutation(k, j) permuted_ids(x, y)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: // triangle, line
// CHECK-NEXT: for (long j = 0; j <= m - 1; j++)
// CHECK-NEXT: for (long i = j; i <= m - 1; i++)
KERNEL(triangle) {
#pragma tessera interchange
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++)
      c[i][j] += a[j][i];
}

// CHECK-LABEL: // around_a_loop, line
// CHECK-NEXT: for (long k
// CHECK-NEXT: for (long j
// CHECK-NEXT: for (long i
KERNEL(around_a_loop) {
#pragma tessera loop(i, k) interchange
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(scalar_sum) {
#pragma tessera interchange permutation(i, k, j)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

// After the interchange there is one loop called j.
KERNEL(loops_that_count_as_one) {
#pragma tessera loop(j, i) tile sizes(8, 4)
#pragma tessera loop(i, j) interchange
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] += a[i][j];
    for (int j = 0; j < n; j++)
      c[i][j] *= b[i][j];
  }
}
