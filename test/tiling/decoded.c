// A bare `tile` decodes a flat loop. Other directives apply to it as written.
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// PLAN: decoded 't' into 3 loops, cache blocks
KERNEL(bare) {
#pragma tile
  for (int t = 0; t < m * n * p; t++)
    c[t / p / n][t / p % n] += a[t / p / n][t % p] * b[t % p][t / p % n];
}

AS_WRITTEN(kept) {
#pragma tessera keep
  for (int t = 0; t < m * n; t++)
    c[t / n][t % n] = a[t % n][t / n];
}
