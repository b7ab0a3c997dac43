// A scatter overwrites a float that a later lane converts to an index.
// RUN: %same-output %s -O2 -march=native
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
NOINLINE void propagate(float *out, const int *next, const float *x,
                        const double *table, int n) {
  for (int i = 0; i < n; i++)
    out[next[i]] = expf(table[(int)x[i]]) + sinf(x[i]);
}
float x[1025];
int next[1024];
double table[8];
int main(void) {
  volatile int n = 1024;
  for (int i = 0; i < 1024; i++)
    next[i] = i + 1, x[i + 1] = 1e9;
  propagate(x, next, x, table, n);
  printf("%g\n", x[1024]);
}
