// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // next_loop, line
// CHECK-NEXT: for (long i = 0; i <= m - 1; i++)
// CHECK-NEXT: [i] = S0(a[
// CHECK-NEXT: [i] = S1(b[
KERNEL(next_loop) {
#pragma tessera fuse
  for (int i = 0; i < m; i++)
    b[0][i] = 2 * a[0][i];
  for (int i = 0; i < m; i++)
    c[0][i] = 3 * b[0][i];
}

AS_WRITTEN(illegal) {
// expected-warning-re@+1 {{'fuse' was not applied: {{.*}}'b[0][i + 1]'}}
#pragma tessera fuse
  for (int i = 0; i < m; i++)
    b[0][i] = 2 * a[0][i];
  for (int i = 0; i < m; i++)
    c[0][i] = 3 * b[0][i + 1];
}

// CHECK-LABEL: // three_lengths, line
// CHECK-NEXT: for (long all
// CHECK-NOT: for (
KERNEL(three_lengths) {
#pragma tessera loop(i, j, k) fuse fused_id(all)
  for (int i = 0; i < m; i++)
    b[0][i] = 2 * a[0][i];
  for (int j = 0; j < n; j++)
    c[0][j] = 3 * b[0][j];
  for (int k = 0; k < p; k++)
    a[0][k] = c[0][k] + b[0][k];
}

// CHECK-LABEL: // two_levels, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: for (long j
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
KERNEL(two_levels) {
#pragma tessera loop(j) fuse
#pragma tessera fuse
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      b[i][j] = 2 * a[i][j];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = 3 * b[i][j];
}

// CHECK-LABEL: // inside_a_loop, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: for (long both
// CHECK-NOT: for (
KERNEL(inside_a_loop) {
#pragma tessera loop(j, k) fuse fused_id(both)
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      b[i][j] = 2 * a[i][j];
    for (int k = 0; k < p; k++)
      c[i][k] = 3 * b[i][k];
  }
}

// CHECK-LABEL: // other_starts, line
KERNEL(other_starts) {
#pragma tessera fuse
  for (int i = 0; i < m; i++)
    b[0][i] = 2 * a[0][i];
  for (int j = 3; j < n; j += 2)
    c[0][j] = 3 * a[0][j];
}

// Inside a loop, one name stands for all the loops that count as one.
// CHECK-LABEL: // one_name, line
// CHECK: for (long j
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
// CHECK-NEXT: S2(
KERNEL(one_name) {
#pragma tessera loop(j) fuse
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] *= 2;
    for (int j = 0; j < n; j++)
      b[i][j] = 3 * c[i][j];
    for (int j = 0; j < n; j++)
      a[i][j] = 4 * b[i][j];
  }
}

// One name, and only one loop with it: the next loop joins it.
// CHECK-LABEL: // first_named, line
// CHECK-NEXT: for (long i
// CHECK-NOT: for (
KERNEL(first_named) {
#pragma tessera loop(i) fuse
  for (int i = 0; i < m; i++)
    c[0][i] = 2 * a[0][i];
  for (int j = 0; j < n; j++)
    b[0][j] = 3 * a[0][j];
}

// CHECK-LABEL: // statement_between, line
KERNEL(statement_between) {
#pragma tessera fuse
  for (int i = 0; i < m; i++)
    c[0][i] = 2 * a[0][i];
  Element scale = a[1][0];
  for (int i = 0; i < m; i++)
    b[0][i] = scale * c[0][i];
}

AS_WRITTEN(needs_the_whole_sum) {
  Element sum = 0;
// expected-warning-re@+1 {{'fuse' was not applied: {{.*}}'sum'}}
#pragma tessera fuse
  for (int i = 0; i < m; i++)
    sum += a[0][i];
  for (int i = 0; i < m; i++)
    c[0][i] = a[0][i] / sum;
}

// The second nest's i ends up inside the first's, and is not tiled with it.
KERNEL(into_a_twin) {
#pragma tile sizes(8)
#pragma tessera fuse
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      b[0][i] += a[i][j];
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      c[0][j] += a[i][j];
}
