// An 8-bit counter reaches its bound only after it wraps around.
// RUN: %same-output %s -O2 -march=native
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE float sum_ring(const float *x, unsigned char begin,
                        unsigned char end) {
  float sum = 0;
  for (unsigned char c = begin; c != end; c += 4)
    sum += expf(c * 0.01f) * sinf(c * 0.1f);
  return sum;
}
int main(void) {
  volatile int begin = 200, end = 100;
  printf("%a\n", sum_ring(0, begin, end));
}
