// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // factor, line
// CHECK-NEXT: for (long i = 0; i <= floord(m - {{[12]}}, 4); i++)
// CHECK: #pragma unroll
// CHECK-NEXT: for (long i_copy = 0; i_copy <= 3; i_copy++)
KERNEL(factor) {
#pragma tessera unrolling factor(4)
  for (int i = 1; i < m; i++)
    c[0][i] += c[0][i - 1];
}

// CHECK-LABEL: // full, line
// CHECK: #pragma unroll
// CHECK-NEXT: for (long j_copy = 0; j_copy <= 4; j_copy++)
KERNEL(full) {
#pragma tessera loop(j) unrolling full
  for (int i = 0; i < m; i++)
    for (int j = i; j < i + 5; j++)
      c[0][i] += a[0][j];
}

AS_WRITTEN(full_at_unknown_size) {
// expected-warning@+1 {{'unrolling' was not applied: the number of iterations is not a constant; give a factor}}
#pragma tessera unrolling full
  for (int i = 0; i < m; i++)
    c[0][i] += a[0][i];
}

// CHECK-LABEL: // new_name, line
// CHECK-NEXT: for (long pairs_floor = 0; pairs_floor <= floord(m - 1, 8); pairs_floor++)
KERNEL(new_name) {
#pragma tessera loop(pairs) tile sizes(4)
#pragma tessera unrolling factor(2) unrolled_ids(pairs)
  for (int i = 0; i < m; i++)
    c[0][i] += a[0][i];
}

KERNEL(factor_of_one) {
#pragma tessera unrolling factor(1)
  for (int i = 0; i < m; i++)
    c[0][i] += a[0][i];
}

// Unrolling keeps the order, so the body may do anything.
KERNEL(with_a_call) {
#pragma tessera unrolling factor(3)
  for (int i = 0; i < m; i++) {
    c[0][i] = i;
    record(i);
  }
}

// CHECK-LABEL: // points_of_a_tile, line
// CHECK: // complete tile
// CHECK: #pragma unroll
// CHECK-NEXT: j_copy <= 3;
KERNEL(points_of_a_tile) {
#pragma tessera loop(j) unrolling full
#pragma tile sizes(8, 4)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// CHECK-LABEL: // jam, line
// CHECK-NEXT: for (long i = 0; i <= floord(m - 1, 4); i++)
// CHECK: for (long j
// CHECK-NEXT: for (long k
// CHECK-NEXT: #pragma unroll
// CHECK-NEXT: for (long i_copy = 0; i_copy <= 3; i_copy++)
KERNEL(jam) {
#pragma tessera unrollingandjam factor(4)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

AS_WRITTEN(illegal_jam) {
// expected-warning-re@+1 {{'unrollingandjam' was not applied: {{.*}}'c[i - 1][j + 1]'}}
#pragma tessera unrollingandjam factor(4)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 1];
}

// CHECK-LABEL: // full_jam, line
// CHECK: for (long j
// CHECK-NEXT: #pragma unroll
// CHECK-NEXT: i_copy <= 2;
KERNEL(full_jam) {
#pragma tessera unrollingandjam full
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < n; j++)
      c[0][j] += a[i][j];
}

KERNEL(jam_with_a_sum) {
#pragma tessera loop(u, v) interchange
#pragma tessera loop(i, j) unrollingandjam factor(2) unrolled_ids(u, v)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

KERNEL(two_jams) {
#pragma tessera loop(j) unrollingandjam factor(3)
#pragma tessera loop(i) unrollingandjam factor(2)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: // jam_past_a_loop, line
// CHECK-NEXT: for (long x = 0;
// CHECK: for (long j = 0;
// CHECK-NEXT: for (long y = 0;
KERNEL(jam_past_a_loop) {
#pragma tessera loop(i, k) unrollingandjam factor(2) unrolled_ids(x, y)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
