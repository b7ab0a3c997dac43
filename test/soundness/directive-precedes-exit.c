// A `break` is no check, though all that follows it ends in `exit`.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: transformed the nest: tiles of 8 x 8
#include <stdlib.h>
double a[256][256], c[256][256];
int main(int argc, char **argv) {
  for (int step = 0;; step++) {
    for (int x = 0; x < argc; x++)
      a[step][x] = step;
    if (step >= argc)
      break;
  }
#pragma tile sizes(8, 8)
  for (int y = 0; y < 256; y++)
    for (int x = 0; x < 256; x++)
      c[y][x] += a[x][y];
  exit(c[0][0] != 0);
}
