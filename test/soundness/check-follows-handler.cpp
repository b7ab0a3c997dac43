// The second check reads a counter that the first one leaves to its handler.
// RUN: %same-output %s -O2 --driver-mode=g++ | FileCheck %s
// CHECK: transformed the nest
#include <cstdio>
#include <cstdlib>
[[gnu::noinline]] void run(long m, long n, long size, double *c) {
  long y = 0;
  try {
#pragma tile sizes(4, 16)
    for (y = 0; y < m; y++)
      for (long x = 0; x < n; x++) {
        if (y >= size)
          throw 1;
        c[y * 128 + x] += 1;
      }
  } catch (int) {
  }
  for (long x = 0; x < n; x++)
    if (c[x] > 0) {
      printf("stopped at row %ld\n", y);
      exit(0);
    }
}
static double c[128 * 128];
int main() {
  volatile long size = 64;
  run(size, size, size - 10, c);
}
