// A directive may name a later loop of its block.
// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// The loop that follows the directive is not analysed, so it may hold anything.
// CHECK-LABEL: // fused, line
// CHECK-NEXT: for (long j
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
KERNEL(fused) {
#pragma tessera loop(j, k) fuse
  for (int i = 0; i < 2; i++)
    record(i);
  for (int j = 0; j < m; j++)
    b[0][j] = 2 * a[0][j];
  for (int k = 0; k < m; k++)
    c[0][k] = 3 * b[0][k];
}

// CHECK-LABEL: // fused_then_reversed, line
// CHECK-NEXT: for (long both = -m + 1;
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
KERNEL(fused_then_reversed) {
#pragma tessera loop(both) reverse
#pragma tessera loop(first, second) fuse fused_id(both)
  for (int i = 0; i < 2; i++)
    record(i);
#pragma tessera id(first)
  for (int i = 0; i < m; i++)
    b[0][i] = 2 * a[0][i];
#pragma tessera id(second)
  for (int i = 0; i < m; i++)
    c[0][i] = 3 * b[0][i];
}

// CHECK-LABEL: // fused_twice, line
// CHECK-NEXT: for (long all
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
// CHECK-NEXT: S2(
KERNEL(fused_twice) {
#pragma tessera loop(i, rest) fuse fused_id(all)
#pragma tessera loop(j, k) fuse fused_id(rest)
  for (int i = 0; i < m; i++)
    b[0][i] = 2 * a[0][i];
  for (int j = 0; j < m; j++)
    c[0][j] = 3 * b[0][j];
  for (int k = 0; k < m; k++)
    a[0][k] = 4 * c[0][k];
}

// CHECK-LABEL: // tiled_and_packed, line
// CHECK: for (long rows
// CHECK: for (long columns
KERNEL(tiled_and_packed) {
#pragma tessera loop(columns) pack array(a)
#pragma tessera loop(j, k) tile sizes(8, 8) floor_ids(rows, columns)
  for (int i = 0; i < 2; i++)
    record(i);
  for (int j = 0; j < m; j++)
    for (int k = 0; k < n; k++)
      c[j][k] += a[k][j];
}

// CHECK-LABEL: // inside_a_later_loop, line
// CHECK-NEXT: for (long row
// CHECK-NEXT: for (long j
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
KERNEL(inside_a_later_loop) {
#pragma tessera loop(j, k) fuse
  for (int i = 0; i < 2; i++)
    record(i);
  for (int row = 0; row < m; row++) {
    for (int j = 0; j < n; j++)
      b[row][j] = 2 * a[row][j];
    for (int k = 0; k < n; k++)
      c[row][k] = 3 * b[row][k];
  }
}

AS_WRITTEN(illegal) {
// expected-warning-re@+1 {{'reverse' was not applied: {{.*}}'b[0][j - 1]'}}
#pragma tessera loop(j) reverse
  for (int i = 0; i < m; i++)
    c[0][i] = 2 * a[0][i];
  for (int j = 1; j < m; j++)
    b[0][j] += b[0][j - 1];
}
