// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // plain, line
// CHECK-NEXT: for (long i = -m + 1; i <= 0; i++)
// CHECK-NEXT: c{{.*}}[-i] = S0(a{{.*}}[-i]);
KERNEL(plain) {
#pragma tessera reverse
  for (int i = 0; i < m; i++)
    c[0][i] = a[0][i];
}

AS_WRITTEN(illegal) {
// expected-warning-re@+1 {{'reverse' was not applied: {{.*}}'c[0][i - 1]'}}
#pragma tessera reverse
  for (int i = 1; i < m; i++)
    c[0][i] += c[0][i - 1];
}

// The outer loop carries the dependence, and the reversal makes tiles legal.
// CHECK-LABEL: // then_tiled, line
// CHECK-NEXT: for (long i_floor
// CHECK-NEXT: for (long back_floor
KERNEL(then_tiled) {
#pragma tessera loop(i, back) tile sizes(4, 4)
#pragma tessera loop(j) reverse reversed_id(back)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += c[i - 1][j + 1];
}

// CHECK-LABEL: // twice, line
// CHECK-NEXT: for (long i = 0; i <= m - 1; i++)
KERNEL(twice) {
#pragma tessera reverse
#pragma tessera reverse
  for (int i = 0; i < m; i++)
    c[0][i] = a[0][i];
}

KERNEL(last_value) {
  Element last = 0;
#pragma tessera reverse
  for (int i = 0; i < m; i++) {
    last = a[0][i];
    c[0][i] = last * last;
  }
  c[1][0] = last;
}
