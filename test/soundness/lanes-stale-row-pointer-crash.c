// Each iteration stores its row pointer, which is null before.
// RUN: %same-output %s -O2 -march=native -fno-strict-aliasing
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE void compute(float *y, float **rows, float *pool, const int *offset,
                      int n, int m) {
  for (int i = 0; i < n; i++) {
    rows[i] = pool + offset[i];
    y[i] = 0;
    float s = 0;
    for (int r = 0; r < m; r++)
      for (int j = 0; j < m; j++)
        s = s * 0.5f + rows[i][j];
    y[i] += s;
  }
}
float y[256], pool[4096], *rows[256];
int offset[256];
int main(void) {
  volatile int n = 256, m = 20;
  compute(y, rows, pool, offset, n, m);
  printf("%g\n", y[5]);
}
