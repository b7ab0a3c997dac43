// `sequence` wraps around to zero, where the check fails.
// RUN: %same-output %s -O2 -march=native | FileCheck %s
// CHECK: transformed the nest
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void transpose(unsigned m, const double *a,
                                         double *c) {
#pragma tile sizes(4, 16)
  for (unsigned y = 0; y < m; y++) {
    unsigned sequence = -16u;
    for (int x = 0; x < 64; x++, sequence++) {
      if (!(sequence > y)) {
        printf("failed at %u %d\n", y, x);
        exit(0);
      }
      c[y * 64 + x] += a[x * 64 + y];
    }
  }
}
static double a[64 * 64], c[64 * 64];
int main(void) {
  volatile unsigned size = 64;
  transpose(size, a, c);
  puts("passed");
}
