// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // sizes, line
// CHECK-NEXT: for (long i_floor = 0; i_floor <= floord(m - 1, 8); i_floor++)
// CHECK-NEXT: for (long j_floor = 0; j_floor <= floord(n - 1, 16); j_floor++)
// CHECK-NEXT: // complete tile
// CHECK-NEXT: for (long i = 0; i <= 7; i++)
// CHECK-NEXT: for (long j = 0; j <= 15; j++)
// CHECK-NEXT: c[8 * i_floor + i][16 * j_floor + j] = S0(a[16 * j_floor + j][8 * i_floor + i]);
KERNEL(sizes) {
#pragma tile sizes(8, 16)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = a[j][i];
}

AS_WRITTEN(illegal) {
// expected-warning-re@+1 {{'tile' was not applied: {{.*}}'c[i - 1][j + 1]'}}
#pragma tile sizes(8, 16)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 1];
}

KERNEL(legal_dependence) {
#pragma tile sizes(8, 16)
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      c[i][j] += c[i - 1][j - 1];
}

// CHECK-LABEL: // short_form, line
// CHECK-NEXT: i_floor <= floord(m - 1, 5)
// CHECK-NEXT: j_floor <= floord(n - 1, 12)
#define FIVE 5
enum { SIX = 6 };
KERNEL(short_form) {
#pragma tile(FIVE, 2 * SIX)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// CHECK-LABEL: // operator_form, line
// CHECK-NEXT: i_floor <= floord(m - 1, 5)
#define TILED _Pragma("tessera tile sizes(FIVE) peel(rectangular)")
KERNEL(operator_form) {
  TILED
  for (int i = 0; i < m; i++)
    c[i][0] += a[0][i];
}

// CHECK-LABEL: // fewer_sizes_than_loops, line
// CHECK-NEXT: for (long i_floor
// CHECK-NOT: j_floor
// CHECK: for (long j = 0; j <= n - 1; j++)
KERNEL(fewer_sizes_than_loops) {
#pragma tile sizes(4)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// CHECK-LABEL: // named, line
// CHECK-NEXT: for (long i = 0; i <= m - 1; i++)
// CHECK-NEXT: for (long jj = 0; jj <= floord(n - 1, 8); jj++)
// CHECK-NEXT: for (long kk = 0; kk <= floord(p - 1, 4); kk++)
// CHECK-NEXT: // complete tile
// CHECK-NEXT: for (long x = 0; x <= 7; x++)
// CHECK-NEXT: for (long y = 0; y <= 3; y++)
KERNEL(named) {
#pragma tessera loop(j, k) tile sizes(8, 4) floor_ids(jj, kk) tile_ids(x, y)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: // on_inner_loop, line
// CHECK-NEXT: for (long j_floor
KERNEL(on_inner_loop) {
  for (int i = 0; i < m; i++)
#pragma tile sizes(8, 4)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(size_of_one) {
#pragma tile sizes(1, 1)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(largest_size) {
#pragma tile sizes(2147483647, 2147483647)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(bare) {
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(scalar_sum) {
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

KERNEL(loops_that_count_as_one) {
#pragma tessera loop(i, j) tile sizes(8, 16)
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] *= 0.5;
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        c[i][j] += a[i][k] * b[k][j];
  }
}

KERNEL(final_counters) {
  int i = -5, j = -7;
#pragma tile sizes(8, 8)
  for (i = 1; i < m; i += 3)
    for (j = n; j > 2; j -= 2)
      c[i][j] += a[j][i];
  record(i);
  record(j);
}

KERNEL(planned_twice) {
// expected-warning@+1 {{'tile' was not applied: Tessera has planned these loops already}}
#pragma tile
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
