// Narrow products get dot-product instructions in every loop order.
// REQUIRES: x86_64
// RUN: %compare %s -fpolly -O3 -march=native -DELEMENT=uint32_t
// RUN: %compare %s -fpolly -O3 -march=native -DELEMENT=uint32_t -fpolly-parallel
// RUN: %compare %s -O3 -DELEMENT=uint32_t -DDIRECTED
// RUN: %tessera -fpolly -O3 -I %inputs -DELEMENT=uint32_t -S %s -o - --target=x86_64-linux-gnu -march=sapphirerapids | FileCheck %s -DINSTRUCTION=tdpbusd
// RUN: %tessera -fpolly -O3 -I %inputs -DELEMENT=uint32_t -S %s -o - --target=x86_64-linux-gnu -march=znver4 | FileCheck %s -DINSTRUCTION=vpdpbusd
// RUN: %tessera -fpolly -O3 -I %inputs -DELEMENT=uint32_t -S %s -o - --target=aarch64-linux-gnu -ffreestanding -march=armv8.6-a | FileCheck %s -DINSTRUCTION=usdot
#include "harness.h"

#define A ((uint8_t (*)[4 * WIDTH]) a)
#define B ((int8_t (*)[4 * WIDTH]) b)

// CHECK: {{^}}rows_after_zeroing.tessera.1:
// CHECK: [[INSTRUCTION]]
// PLAN: -way
KERNEL(rows_after_zeroing) {
#ifdef DIRECTED
#pragma tile
#endif
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] = 0;
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        c[i][j] += A[i][k] * B[k][j];
  }
}

// CHECK: {{^}}reduction_outermost.tessera.1:
// CHECK: [[INSTRUCTION]]
// PLAN: -way
KERNEL(reduction_outermost) {
#ifdef DIRECTED
#pragma tile
#endif
  for (int k = 0; k < p; k++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        c[i][j] += A[i][k] * B[k][j];
}
