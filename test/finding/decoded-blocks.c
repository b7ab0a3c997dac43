// A flat loop over blocks, with local arrays and a stride that is loaded anew
// after each store.
// RUN: %compare %s -O3 -march=native -fpolly -fpolly-ignore-cost-model -DELEMENT=float
#include "harness.h"

enum { SIDE = 16 };

__attribute__((noinline)) void update_blocks(int count,
                                             const int stride[static 1],
                                             const int *blocks_per_row,
                                             Element *a) {
  for (int block = 0; block < count; block++) {
    Element top[SIDE * SIDE], left[SIDE * SIDE];
    int row = SIDE * (1 + block / *blocks_per_row);
    int column = SIDE * (1 + block % *blocks_per_row);
    for (int i = 0; i < SIDE; i++)
      for (int j = 0; j < SIDE; j++) {
        top[i * SIDE + j] = a[*stride * i + j + column];
        left[i * SIDE + j] = a[*stride * (i + row) + j];
      }
    for (int i = 0; i < SIDE; i++)
      for (int k = 0; k < SIDE; k++)
        for (int j = 0; j < SIDE; j++)
          a[(i + row) * *stride + j + column] -=
              left[SIDE * i + k] * top[SIDE * k + j];
  }
}

// PLAN: decoded 'block'
// PLAN: fission
KERNEL(blocks) {
  int stride = WIDTH, blocks_per_row = n / SIDE;
  update_blocks(m / SIDE * blocks_per_row, &stride, &blocks_per_row, *c);
}
