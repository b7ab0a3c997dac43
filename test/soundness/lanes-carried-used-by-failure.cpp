// Only the exception reads the carried value, after the original loop has resumed.
// RUN: %same-output %s --driver-mode=g++ -O2 -march=native
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE void scatter(int *out, const long *index, const float *x,
                      const int *status, int n) {
  int previous = -1;
  for (int i = 0; i < n; i++) {
    if (*status != 0)
      throw previous;
    previous = out[index[i]] = expf(x[i]) + sinf(x[i]);
  }
}
float x[256];
long indices[256];
int out[256];
int main() {
  volatile int n = 256;
  for (int i = 0; i < 256; i++)
    indices[i] = i;
  try {
    scatter(out, indices, x, out + 100, n);
  } catch (int previous) {
    printf("%d\n", previous);
  }
}
