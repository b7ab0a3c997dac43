// If the arrays are assumed disjoint, both loads of `a` fold away. Their overlap
// with `b` must still be tested.
// RUN: %same-output %s -O2 -march=native
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE int update(const float *a, float *b, const float *x, int n) {
  int increase_count = 0;
  for (int i = 0; i < n; i++) {
    float e = expf(x[i]);
    float before = a[i];
    b[i] = e;
    increase_count += a[i] > before;
  }
  return increase_count;
}
float x[256], a[256];
int main(void) {
  volatile int n = 256;
  printf("%d\n", update(a, a, x, n));
}
