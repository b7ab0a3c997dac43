// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // split_at, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
// CHECK-NEXT: }
// CHECK-NEXT: for (long i
// CHECK-NEXT: S2(
KERNEL(split_at) {
#pragma tessera fission split_at(2)
  for (int i = 0; i < m; i++) {
    c[0][i] = 2 * a[0][i];
    b[0][i] = 3 * a[0][i];
    a[0][i] = 4 * a[0][i];
  }
}

AS_WRITTEN(illegal) {
// expected-warning-re@+1 {{'fission' was not applied: {{.*}}'b[0][i - 1]'}}
#pragma tessera fission split_at(1)
  for (int i = 1; i < m; i++) {
    c[0][i] = 2 * b[0][i - 1];
    b[0][i] = 3 * a[0][i];
  }
}

// CHECK-LABEL: // wherever_legal, line
// CHECK-NEXT: for (long i
// CHECK-NOT: for (
// CHECK: b[{{.*}}] = S
// CHECK-NEXT: }
// CHECK-NEXT: for (long i
// CHECK-NEXT: a[{{.*}}] = S
KERNEL(wherever_legal) {
#pragma tessera fission
  for (int i = 1; i < m; i++) {
    c[0][i] = 2 * b[0][i - 1];
    b[0][i] = 3 * c[0][i];
    a[0][i] = 4 * a[0][i];
  }
}

AS_WRITTEN(nowhere_legal) {
// expected-warning@+1 {{'fission' was not applied: each part of the body depends on a later one}}
#pragma tessera fission
  for (int i = 1; i < m; i++) {
    c[0][i] = 2 * b[0][i - 1];
    b[0][i] = 3 * c[0][i];
  }
}

// CHECK-LABEL: // named_parts, line
// CHECK-NEXT: for (long first = 0;
// CHECK: for (long second = -m + 1;
KERNEL(named_parts) {
#pragma tessera loop(second) reverse
#pragma tessera fission split_at(1) fissioned_ids(first, second)
  for (int i = 0; i < m; i++) {
    c[0][i + 1] += c[0][i];
    b[0][i] = c[0][i];
  }
}

// The scalar needs a cell for each iteration.
KERNEL(across_a_scalar) {
#pragma tessera fission split_at(1)
  for (int i = 0; i < m; i++) {
    Element twice = 2 * a[0][i];
    c[0][i] = twice;
    a[0][i] = twice + 1;
  }
}

KERNEL(then_tiled) {
#pragma tessera loop(sum, j, k) tile sizes(8, 8, 8)
#pragma tessera fission split_at(1) fissioned_ids(scale, sum)
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] *= 0.5;
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
  }
}

// The copy stays with the part that uses it.
KERNEL(of_a_packed_loop) {
#pragma tessera fission split_at(1)
#pragma pack array(a)
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
    for (int j = 0; j < n; j++)
      b[i][j] += 1;
  }
}

// The parts of the inner loop are statements of the outer loop's body.
// CHECK-LABEL: // after_inner_fission, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: for (long j
// CHECK-NEXT: S0(
// CHECK: for (long i
// CHECK-NEXT: for (long j
// CHECK-NEXT: S1(
KERNEL(after_inner_fission) {
#pragma tessera loop(i) fission split_at(1)
#pragma tessera loop(j) fission split_at(1)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      b[i][j] = 2 * a[i][j];
      c[i][j] = 3 * a[i][j];
    }
}

// CHECK-LABEL: // three_levels, line
// CHECK: for (long first
// CHECK: c[{{.*}} = S
// CHECK: for (long second
// CHECK: b[{{.*}} = S
// CHECK: a[{{.*}} = S
KERNEL(three_levels) {
#pragma tessera fission split_at(1) fissioned_ids(first, second)
  for (int i = 0; i < m; i++) {
#pragma tessera fission split_at(1)
    for (int j = 0; j < n; j++)
#pragma tessera tile sizes(4)
#pragma tessera fission split_at(1)
      for (int k = 0; k < p; k++) {
        c[i][j] += k;
        b[i][k] += j;
      }
    a[i][0] = 1;
  }
}

// CHECK-LABEL: // after_inner_fusion, line
// CHECK-NEXT: for (long i
// CHECK-NEXT: for (long j
// CHECK-NEXT: S0(
// CHECK-NEXT: S1(
// CHECK: for (long i
// CHECK-NEXT: for (long k
// CHECK-NEXT: S2(
KERNEL(after_inner_fusion) {
#pragma tessera fission split_at(1)
  for (int i = 0; i < m; i++) {
#pragma tessera fuse
    for (int j = 0; j < n; j++)
      b[i][j] = 2 * a[i][j];
    for (int j = 0; j < n; j++)
      c[i][j] = 3 * b[i][j];
    for (int k = 0; k < p; k++)
      a[i][k] = 4 * c[i][k];
  }
}

// CHECK-LABEL: // of_a_floor_loop, line
// CHECK: for (long first
// CHECK: b[{{.*}} = S
// CHECK: for (long second
// CHECK: c[{{.*}} = S
KERNEL(of_a_floor_loop) {
#pragma tessera fission split_at(1) fissioned_ids(first, second)
#pragma tessera loop(i) fission split_at(1)
#pragma tessera tile sizes(8)
  for (int i = 0; i < m; i++) {
    b[0][i] = 2 * a[0][i];
    c[0][i] = 3 * a[0][i];
  }
}
