// A factorization has a second kernel for matrices that are too small for
// blocks. That kernel spends nothing on cache misses.
// RUN: %compare %s -fpolly -O3 -march=native
// RUN: %tessera -O2 -fpolly --target=x86_64-linux-gnu -march=haswell -I %inputs -c %s -o %t.o \
// RUN:   -fpolly-dump=rejections -fpolly-dump=costs | FileCheck %s
// CHECK: blocked-factorization 1: its matrix is too small for blocks
// CHECK-NOT: blocked=1
// CHECK: strip-fusion {{[0-9]+}}: its matrix stays in the cache
// CHECK-NOT: blocked=1
#include "harness.h"

// PLAN: blocked 'c' by 48
KERNEL(crout_lu) {
  for (int j = 0; j < n; j++) {
    for (int i = j; i < n; i++)
      for (int k = 0; k < j; k++)
        c[i][j] -= c[i][k] * c[k][j];
    for (int i = j + 1; i < n; i++) {
      for (int k = 0; k < j; k++)
        c[j][i] -= c[j][k] * c[k][i];
      c[j][i] /= c[j][j];
    }
  }
}
