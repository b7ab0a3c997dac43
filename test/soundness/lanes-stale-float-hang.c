// A scatter overwrites an infinity on which a later lane would loop forever.
// RUN: %same-output %s -O2 -march=native
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE void propagate(float *out, const int *next, const float *x, int n) {
  for (int i = 0; i < n; i++) {
    float v = x[i];
    while (v > 1)
      v *= 0.9f;
    out[next[i]] = expf(v) + sinf(v);
  }
}
float x[1025];
int next[1024];
int main(void) {
  volatile int n = 1024;
  for (int i = 0; i < 1024; i++)
    next[i] = i + 1, x[i + 1] = INFINITY;
  propagate(x, next, x, n);
  printf("%g\n", x[1024]);
}
