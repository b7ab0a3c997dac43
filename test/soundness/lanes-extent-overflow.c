// The inner loop's bound times its step overflows 64 bits.
// RUN: %same-output %s -O2 -march=native
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
#include <stdint.h>
#include <sys/mman.h>
NOINLINE void scan(float *y, const float *x, size_t stride, size_t limit,
                   int n) {
  for (int i = 0; i < n; i++) {
    float s = 0;
    for (size_t k = 0; k < limit; k++) {
      float v = x[k * stride + i];
      if (v < 0)
        break;
      s += expf(v);
    }
    y[i] = s;
  }
}
int main(void) {
  volatile size_t stride = 1 << 22, limit = SIZE_MAX;
  volatile int n = 256;
  float *x = calloc(3 * stride, 4);
  for (int i = 0; i < 300; i++)
    x[2 * stride + i] = -1;
  scan(x + stride + 1, x, stride, limit, n);
  printf("%g\n", x[stride + 3]);
}
