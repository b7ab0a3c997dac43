// The buffer for `sum` starts as stale stack memory, here signalling NaNs.
// RUN: %same-output %s -O1 -march=native -fno-polly-register-tiling | FileCheck %s
// CHECK: transformed the nest
#include <fenv.h>
#include <stdio.h>

enum { N = 70 };
double terms[N][N], sums[N][N];

__attribute__((noinline)) static void poison_stack(void) {
  volatile unsigned frame[4096];
  for (int index = 0; index < 4096; index++)
    frame[index] = 0x7fa05a5a;
}

__attribute__((noinline)) void sum_rows(int m, int n, int p) {
#pragma tessera loop(i, k) tile sizes(16, 64)
#pragma tessera loop(i, j, k) interchange permutation(j, i, k)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k <= p; k++)
        sum += terms[i][k] - terms[k][j];
      sums[i][j] -= sum;
    }
}

int main(void) {
  static volatile int size = N - 1;
  feclearexcept(FE_ALL_EXCEPT);
  poison_stack();
  sum_rows(size, size, size);
  printf("invalid=%d\n", fetestexcept(FE_INVALID));
}
