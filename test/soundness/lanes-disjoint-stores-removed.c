// If the arrays are assumed disjoint, both stores to one fold away.
// RUN: %same-output %s -O2 -march=native
#include <stdio.h>
__attribute__((noinline)) void evaluate_perturbed(float *parameters,
                                                  float *input, float *output,
                                                  int n, int limit) {
  for (int i = 0; i < n; i++) {
    float saved = parameters[i];
    parameters[i] = saved + 100;
    float t = input[i];
    parameters[i] = saved;
    while (t < limit)
      t = t * 1.5f + 1;
    output[i] = t;
  }
}
float values[200], output[200];
volatile int count = 200, limit = 9;
int main(void) {
  evaluate_perturbed(values, values, output, count, limit);
  printf("%g %g\n", values[5], output[5]);
}
