// A pointer that the nest reads or writes through is the address of errno.
// RUN: %same-output %s -O2 | FileCheck %s
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double input[N * N], output[N * N];
static int status[N * N];

// CHECK: 'compute_roots': transformed the nest
__attribute__((noinline)) void compute_roots(int n, const double *from,
                                             double *to, int *errors,
                                             const int *last_error) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      to[i * n + j] = sqrt(from[j * n + i]);
      errors[i * n + j] = *last_error;
    }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    input[i] = i == 77 ? -1 : i;
  errno = 0;
  compute_roots(size, input, output, status, &errno);
  int error_count = 0;
  for (int i = 0; i < N * N; i++)
    error_count += status[i] == EDOM;
  printf("%d\n", error_count);
}
