// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // blis, line
// CHECK: for (long j1
// CHECK: for (long k1
// CHECK: b_packed{{.*}} = copy(b[
// CHECK: for (long i1
// CHECK: a_packed{{.*}} = copy(a[
// CHECK: for (long j2
// CHECK: for (long i2
// CHECK: for (long k2
KERNEL(blis) {
#ifdef __tessera__
#pragma clang loop(j2) pack array(a) allocate(malloc)
#pragma clang loop(i1) pack array(b) allocate(malloc)
#pragma clang loop(i1, j1, k1, i2, j2)                                         \
    interchange permutation(j1, k1, i1, j2, i2)
#pragma clang loop(i, j, k) tile sizes(24, 64, 16) floor_ids(i1, j1, k1)       \
    tile_ids(i2, j2, k2) peel(rectangular)
#endif
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: // bottom_up, line
// CHECK-NEXT: j_floor <= floord(n - 1, 4)
// CHECK-NEXT: i_floor <= floord(m - 1, 8)
KERNEL(bottom_up) {
#pragma tile sizes(4, 8)
#pragma tessera interchange
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// A directive with no names applies to the outermost loops that the one below it left.
// CHECK-LABEL: // floors_of_floors, line
// CHECK-NEXT: i_floor_floor <= floord(m - 1, 8)
KERNEL(floors_of_floors) {
#pragma tile sizes(2)
#pragma tile sizes(4)
  for (int i = 0; i < m; i++)
    c[0][i] += a[0][i];
}

// CHECK-LABEL: // inner_first, line
// CHECK-NEXT: for (long strips
// CHECK-NEXT: for (long i
KERNEL(inner_first) {
#pragma tessera loop(i, strips) interchange
  for (int i = 0; i < m; i++)
#pragma tile sizes(8) floor_ids(strips)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// What does not build on the skipped directive is applied.
// CHECK-LABEL: // partly_skipped, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: for (long j = -n + 1;
KERNEL(partly_skipped) {
#pragma tessera loop(j) reverse
// expected-warning@+1 {{'reverse' was not applied: it builds on the 'tile'}}
#pragma tessera loop(jj) reverse
// expected-warning@+1 {{'tile' was not applied}}
#pragma tile sizes(8, 8) floor_ids(ii, jj)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 1];
}

// The copies' loop has one iteration in the last tile, and no bound left for the
// triangle.
KERNEL(jammed_tiles_of_a_triangle) {
#pragma tessera loop(rows) unrollingandjam factor(2)
#pragma tessera tile sizes(12, 4, 64) floor_ids(rows, columns, steps)
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++) {
      Element sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] += sum;
    }
}
