// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // plain, line
// CHECK-NEXT: for (long i = 0; i <= m - 1; i++)
// CHECK-NEXT: for (long j = 2 * i; j <= 2 * i + n - 1; j++)
// CHECK-NEXT: c[i][-2 * i + j] =
KERNEL(plain) {
#pragma tessera skew factor(2)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = a[i][j];
}

// CHECK-LABEL: // makes_tiles_legal, line
// CHECK-NEXT: for (long i_floor
// CHECK-NEXT: for (long diagonal_floor
// CHECK-NEXT: // complete tile
KERNEL(makes_tiles_legal) {
#pragma tessera loop(i, diagonal) tile sizes(8, 8)
#pragma tessera loop(i, j) skew factor(1) skewed_id(diagonal)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 1];
}

// A skew keeps the order, so only what builds on it can be illegal.
// CHECK-LABEL: // too_little, line
// CHECK-NOT: _floor
KERNEL(too_little) {
// expected-warning-re@+1 {{'tile' was not applied: {{.*}}'c[i - 1][j + 2]'}}
#pragma tile sizes(8, 8)
#pragma tessera skew factor(1)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 2];
}

// CHECK-LABEL: // wavefront, line
// CHECK-NEXT: for (long j
// CHECK-NEXT: for (long i
KERNEL(wavefront) {
#pragma tessera interchange
#pragma tessera skew factor(1)
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      c[i][j] = (c[i - 1][j] + c[i][j - 1]) / 2;
}

KERNEL(negative) {
#pragma tessera interchange
#pragma tessera skew factor(-3)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(in_time) {
#pragma tile sizes(4, 8, 16)
#pragma tessera loop(i, j) skew factor(1)
#pragma tessera loop(k, j) skew factor(1)
#pragma tessera loop(k, i) skew factor(1)
  for (int k = 0; k < p; k++)
    for (int i = 1; i < m; i++)
      for (int j = 1; j < n; j++)
        c[i][j] = (c[i - 1][j] + c[i][j - 1] + c[i + 1][j] + c[i][j + 1]) / 4;
}

// The order of the names does not matter: the inner loop is shifted.
// CHECK-LABEL: // inner_named_first, line
// CHECK-NEXT: for (long i = 0;
// CHECK-NEXT: for (long j = i;
KERNEL(inner_named_first) {
#pragma tessera loop(j, i) skew factor(1)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = a[i][j];
}

// One name is the outer loop's.
// CHECK-LABEL: // outer_named, line
// CHECK: for (long k = j;
KERNEL(outer_named) {
#pragma tessera loop(j) skew factor(1)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
