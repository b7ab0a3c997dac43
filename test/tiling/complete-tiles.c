// DEFINE: %{print} = %tessera -O2 -Werror -I %inputs -c %s
// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s %loops -fpolly-isolate-complete-tile-dims=1 | FileCheck %s --check-prefix=DIMS
// RUN: %compare %s %loops -fno-polly-isolate-complete-tiles | FileCheck %s --check-prefix=NO-FIRST
// RUN: %compare %s %loops -fno-polly-isolate-complete-tiles-2nd-level | FileCheck %s --check-prefix=NO-SECOND

// With dims=1 the printed code is no longer.
// RUN: %{print} %loops -o %t.o | wc -l > %t.all
// RUN: %{print} %loops -o %t.o -fpolly-isolate-complete-tile-dims=1 | wc -l > %t.one
// RUN: test $(cat %t.one) -le $(cat %t.all)
#include "harness.h"

// Nine of the sixteen tiles are complete, or twelve in the innermost dimension.
// CHECK-LABEL: // hundred, line
// CHECK-NEXT: i_floor = 0; i_floor <= 3;
// CHECK-NEXT: j_floor = 0; j_floor <= 3;
// CHECK-NEXT: if ({{[ij]}}_floor <= 2 && {{[ij]}}_floor <= 2) { // complete tile
// CHECK-NEXT: for (long i = 0; i <= 31; i++)
// CHECK-NEXT: for (long j = 0; j <= 31; j++)
// CHECK-NEXT: S0(
// DIMS-LABEL: // hundred, line
// DIMS: if (j_floor <= 2) { // complete tile
// DIMS-NEXT: for (long i = 0; i <= min(
// DIMS-NEXT: for (long j = 0; j <= 31; j++)
// NO-FIRST-LABEL: // hundred, line
// NO-FIRST-NOT: complete tile
// NO-SECOND-LABEL: // hundred, line
// NO-SECOND: complete tile
KERNEL(hundred) {
#pragma tile sizes(32, 32)
  for (int i = 0; i < 100; i++)
    for (int j = 0; j < 100; j++)
      c[i][j] += a[j][i];
}

// Tiles of 12 inside 32 leave 8: the third is partial and ends at 31 - 24.
// CHECK-LABEL: // two_levels, line
// CHECK: if (outer <= 2) { // complete tile
// CHECK-NEXT: for (long inner = 0; inner <= 2; inner++)
// CHECK-NEXT: if (inner <= 1) { // complete tile
// CHECK-NEXT: for (long i = 0; i <= 11; i++)
// CHECK: } else {
// CHECK-NEXT: for (long i = 0; i <= 7; i++)
// NO-FIRST-LABEL: // two_levels, line
// NO-FIRST-NEXT: for (long outer
// NO-FIRST-NEXT: for (long inner
// NO-FIRST-NEXT: complete tile
// NO-SECOND-LABEL: // two_levels, line
// NO-SECOND: if (outer <= 2) { // complete tile
// NO-SECOND-NOT: complete tile
KERNEL(two_levels) {
#pragma tessera loop(i) tile sizes(12) floor_ids(inner)
#pragma tile sizes(32) floor_ids(outer)
  for (int i = 0; i < 100; i++)
    c[0][i] += a[i][0];
}

// CHECK-LABEL: // no_partial_tile, line
// CHECK-NOT: {{if|min}} (
// NO-SECOND-LABEL: // no_partial_tile, line
KERNEL(no_partial_tile) {
#pragma tile sizes(32, 32)
  for (int i = 0; i < 96; i++)
    for (int j = 0; j < 64; j++)
      c[i][j] += a[j][i];
}

// CHECK-LABEL: // triangle, line
// CHECK: // complete tile
// CHECK-NEXT: for (long i = 0; i <= 7; i++)
// CHECK-NEXT: for (long j = 0; j <= 7; j++)
KERNEL(triangle) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++)
      c[i][j] += a[j][i];
}

// CHECK-LABEL: // three_levels, line
// CHECK: // complete tile
// CHECK: // complete tile
// CHECK: // complete tile
// CHECK-NEXT: for (long i = 0; i <= 2; i++)
// CHECK-NEXT: for (long j = 0; j <= 2; j++)
// CHECK-NEXT: for (long k = 0; k <= 2; k++)
// CHECK-NEXT: S0(
KERNEL(three_levels) {
#pragma tessera loop(i, j, k) tile sizes(3, 3, 3)
#pragma tessera loop(i, j, k) tile sizes(10, 10, 10)
#pragma tile sizes(32, 32, 32)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
