// `pow` stands in no plan's way where it can set `errno` to one value only.
// RUN: %compare %s -O2 -march=native
// RUN: %compare %s -O3 -DELEMENT=float
#include "harness.h"
#include <errno.h>
#include <math.h>

KERNEL(squared_distances) {
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += pow(a[i][k] - b[j][k], 2);
}

KERNEL(whole_exponent_or_positive_base) {
  errno = 0;
#pragma tessera interchange
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[j][i] = pow(a[j][i], -3) + pow(1.5, b[j][i]);
  record(errno);
}

AS_WRITTEN(any_power) {
// expected-warning-re@+1 {{the call to 'pow' on line {{[0-9]+}} may set 'errno'}}
#pragma tessera interchange
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[j][i] = pow(fabs(a[j][i]), b[j][i]);
}
