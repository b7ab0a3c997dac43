// RUN: %compare %s -O3 -march=native
// RUN: %compare %s -O3 -march=native -DELEMENT=float
// RUN: %compare %s -O3 -march=native -DELEMENT=int32_t
// RUN: %compare %s -O2 -DELEMENT=float -fpolly-target-1st-cache-level-size=2048 -fpolly-target-2nd-cache-level-size=8192
#include "harness.h"

KERNEL(planned) {
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(sized) {
#pragma pack array(a, b)
#pragma tile sizes(48, 64, 32)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}
