// Subscripts that differ by a constant share one buffer, with a halo.
// RUN: %compare %s -fpolly-print-ast -fpolly-dump=plan | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-COUNT-1: writes a_packed
// CHECK-NOT: writes a_packed
// CHECK: // five_points
KERNEL(five_points) {
#pragma tessera pack array(a)
#pragma tessera tile sizes(16, 2048)
  for (int y = 1; y < m - 1; y++)
    for (int x = 1; x < n - 1; x++)
      c[y][x] = a[y - 1][x] + a[y][x - 1] + a[y][x] + a[y][x + 1] + a[y + 1][x];
}

// A halo between these would be many times the tile.
// CHECK-COUNT-2: writes a_packed
KERNEL(distant_elements) {
#pragma tessera pack array(a)
#pragma tessera tile sizes(4, 4)
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++)
      c[y][x] = a[x][y] + a[x + 27][y + 27];
}
