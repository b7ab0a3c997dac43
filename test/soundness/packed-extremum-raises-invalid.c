// The inactive lanes of a packed array hold NaN, on which a maximum signals.
// RUN: %same-output %s -O2 -march=native | FileCheck %s
// CHECK: in 'clamp_rows': transformed the nest
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 107 };
static volatile int size = N;
static double matrix[N][N], offsets[N];

__attribute__((noinline)) void clamp_rows(int n, double (*a)[N],
                                          const double *b) {
#pragma tessera loop(block) pack array(a, b)
#pragma tile sizes(32) floor_ids(block)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = fmax(a[i][j], 0.25) - b[j];
}

int main(void) {
  for (int i = 0; i < N; i++)
    matrix[i][i] = offsets[i] = i;
  feclearexcept(FE_ALL_EXCEPT);
  clamp_rows(size, matrix, offsets);
  printf("%x %a\n", fetestexcept(FE_INVALID), matrix[N - 1][N - 2]);
}
