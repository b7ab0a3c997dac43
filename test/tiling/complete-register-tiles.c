// DEFINE: %{three} = %compare %s -fpolly-print-ast -fpolly-register-tile-sizes=3,3
// RUN: %{three} | FileCheck %s
// RUN: %{three} -fno-polly-isolate-complete-register-tiles | FileCheck %s --check-prefix=OFF
#include "harness.h"

// CHECK: // complete register tile
// CHECK-NEXT: S0({{.*}}); // i: 3 unrolled, j: 3 unrolled{{$}}
// CHECK-NEXT: } else {
// OFF-NOT: complete register tile
// OFF: i: 3 unrolled, j: 3 unrolled, masked
// OFF-NOT: complete register tile
KERNEL(threes) {
#pragma tile sizes(32, 32)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}
