// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // renamed, line
// CHECK-NEXT: for (long column
// CHECK-NEXT: for (long row
KERNEL(renamed) {
#pragma tessera interchange permutation(column, row)
#pragma tessera id(row)
  for (int i = 0; i < m; i++)
#pragma tessera id(column)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// CHECK-LABEL: // one_of_two, line
// CHECK: for (long j = 0; j <= n - 1; j++)
// CHECK: for (long second = -p + 1; second <= 0; second++)
KERNEL(one_of_two) {
#pragma tessera loop(second) reverse
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j + 1] += c[i][j];
#pragma tessera id(second)
    for (int j = 0; j < p; j++)
      b[i][j] = a[i][j];
  }
}

// An id hides an induction variable of the same name.
// CHECK-LABEL: // swapped_names, line
// CHECK-NEXT: for (long j = 0; j <= m - 1; j++)
// CHECK-NEXT: for (long i = -n + 1; i <= 0; i++)
KERNEL(swapped_names) {
#pragma tessera loop(i) reverse
#pragma tessera id(j)
  for (int i = 0; i < m; i++)
#pragma tessera id(i)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// A name that a directive gives again leaves the loop that had it.
// CHECK-LABEL: // name_moves_on, line
// CHECK-NEXT: for (long x = {{.*}}; x <= 0; x++)
// CHECK-NEXT: // complete tile
// CHECK-NEXT: = 0; {{.*}} <= 3;
// CHECK-NEXT: [-4 * x + {{[a-z0-9]+}}] =
KERNEL(name_moves_on) {
#pragma tessera loop(x) reverse
#pragma tessera loop(x) tile sizes(4) floor_ids(x)
#pragma tessera id(x)
  for (int i = 0; i < m; i++)
    c[0][i] = a[0][i];
}

// Of two loops that count as one, the one with the id is tiled alone.
// CHECK-LABEL: // one_twin, line
KERNEL(one_twin) {
#pragma tessera loop(second) tile sizes(4)
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] += a[i][j];
#pragma tessera id(second)
    for (int j = 0; j < n; j++)
      b[i][j] = c[i][j];
  }
}

AS_WRITTEN(name_alone) {
#pragma tessera id(x)
  for (int i = 0; i < m; i++)
    c[0][i] = a[0][i];
}
