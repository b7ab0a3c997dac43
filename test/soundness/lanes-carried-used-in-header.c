// The loop's last exit test reads a carried value that its body does not.
// RUN: %same-output %s -O2 -march=native
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE float map_values(float *y, const float *x, int n) {
  float last = 0, scaled;
  for (int i = 0; scaled = last * 2, i < n; i++)
    y[i] = last = expf(x[i]);
  return scaled;
}
float x[256], y[256];
int main(void) {
  volatile int n = 256;
  printf("%g\n", map_values(y, x, n));
}
