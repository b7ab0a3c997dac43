// If the arrays are assumed disjoint, two stores merge into one through a select.
// RUN: %same-output %s -O2 -march=native
#include <stdio.h>
__attribute__((noinline)) void update_rows(float *input, float *first,
                                           float *second, float *output,
                                           double *status, double *weights,
                                           int use_first, int n, int limit) {
  for (int i = 0; i < n; i++) {
    float t = input[i];
    while (t < limit)
      t = t * 1.5f + 1;
    if (use_first) {
      first[i] = t;
      status[i] = 1;
    } else {
      second[i] = t;
    }
    status[i] = weights[i];
    output[i] = input[i];
  }
}
float values[200], unused[200], output[200];
double status[200], weights[200];
volatile int count = 200, limit = 9, use_first = 1;
int main(void) {
  update_rows(values, values, unused, output, status, weights, use_first, count,
              limit);
  printf("%g %g\n", values[5], output[5]);
}
