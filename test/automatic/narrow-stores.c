// A tile with one live lane stores only that lane's bytes.
// RUN: %compare %s -O3 -march=native -DELEMENT=int16_t
// RUN: %compare %s -O3 -march=native -DELEMENT=int8_t
#include "harness.h"

KERNEL(one_lane_left) {
#pragma tile sizes(8, 32)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < 33; j++)
      c[i][j] = a[i][j] * n < b[i][j] + p ? a[i][j] * n : b[i][j] + p;
}
