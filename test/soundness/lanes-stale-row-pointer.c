// Each iteration stores its row pointer before it loads it.
// RUN: %same-output %s -O2 -march=native
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE void compute(float *y, float **rows, float **saved, float *pool,
                      const int *offset, int n, int m) {
  for (int i = 0; i < n; i++) {
    rows[i] = pool + offset[i];
    saved[i] = pool;
    float s = 0;
    for (int r = 0; r < m; r++)
      for (int j = 0; j < m; j++)
        s = s * 0.5f + rows[i][j];
    y[i] = s;
  }
}
float y[256], pool[4096], old[64], *rows[256], *saved[256];
int offset[256];
int main(void) {
  volatile int n = 256, m = 20;
  for (int i = 0; i < 4096; i++)
    pool[i] = i;
  for (int i = 0; i < 256; i++)
    offset[i] = i * 3, rows[i] = old;
  compute(y, rows, saved, pool, offset, n, m);
  printf("%g\n", y[5]);
}
