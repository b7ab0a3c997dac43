// Sizes on the command line override the planner's, and keep the bits.
// RUN: %compare %s -fpolly -fpolly-print-ast -fpolly-tile-sizes=48,64,40 -fpolly-2nd-level-tile-sizes=24,32,20 \
// RUN:   -fpolly-register-tile-sizes=3,4 | FileCheck %s
// CHECK: = S0({{.*}}a[48 * i_floor + 24 * {{.*}} + 3 * {{.*}}][40 * k_floor + 20 * {{.*}}i: 3 unrolled, j: 2 x 2 lanes

// RUN: %compare %s -fpolly -fpolly-print-ast -fno-polly-matmul-opt | not grep packed
// RUN: %compare %s -fpolly -fpolly-print-ast -fno-polly-tiling | not grep k_floor
// RUN: %compare %s -fpolly -fpolly-print-ast -fno-polly-register-tiling | not grep lanes
#include "harness.h"

KERNEL(product) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
