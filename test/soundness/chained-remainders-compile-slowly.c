// A linear congruential generator, seeded by the counters, selects the elements to copy.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: in 'transpose_sample'
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double input[N * N], output[N * N];

__attribute__((noinline)) void transpose_sample(int n, const double *from,
                                                double *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      unsigned state = (i * 75 + j) % 65537;
      state = (state * 75 + 74) % 65537;
      state = (state * 75 + 74) % 65537;
      state = (state * 75 + 74) % 65537;
      if (state % 10 < 3)
        to[i * n + j] = from[j * n + i];
    }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    input[i] = i;
  transpose_sample(size, input, output);
  double sum = 0;
  for (int i = 0; i < N * N; i++)
    sum += output[i];
  printf("%.0f\n", sum);
}
