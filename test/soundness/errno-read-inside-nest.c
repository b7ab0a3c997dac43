// The nest reads errno, which sqrt sets. The store to errno before the nest makes EarlyCSE move
// the call to __errno_location out of the loops.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: left the nest as written: the nest uses 'errno'
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double input[N * N], output[N * N];
static int status[N * N];

__attribute__((noinline)) void compute_roots(int n, const double *from,
                                             double *to, int *errors) {
  errno = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      to[i * n + j] = sqrt(from[j * n + i]);
      errors[i * n + j] = errno;
    }
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    input[i] = i == 77 ? -1 : i;
  compute_roots(size, input, output, status);
  int error_count = 0;
  for (int i = 0; i < N * N; i++)
    error_count += status[i] == EDOM;
  printf("%d\n", error_count);
}
