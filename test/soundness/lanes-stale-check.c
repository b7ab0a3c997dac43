// A scatter overwrites the value that a check reads.
// RUN: %same-output %s -O2 -march=native
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE void scatter(int *out, const long *index, const float *x,
                      const int *status, int n) {
  for (int i = 0; i < n; i++) {
    out[index[i]] = expf(x[i]) + sinf(x[i]);
    if (*status != 0) {
      puts("failed");
      exit(0);
    }
  }
}
float x[256];
long indices[256];
int out[300];
int main(void) {
  volatile int n = 256;
  for (int i = 0; i < 256; i++)
    indices[i] = i;
  scatter(out, indices, x, out + 255, n);
  puts("passed");
}
