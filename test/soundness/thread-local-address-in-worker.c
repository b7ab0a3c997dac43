// A callee that only computes the address of a thread-local row counts as pure, and runs on workers.
// RUN: %same-output %s -O2 -fpolly-parallel -fpolly-num-threads=2 | FileCheck %s
// CHECK: 'multiply': transformed the nest
#include <stdio.h>

static unsigned long long hash_bytes(const void *data, size_t size) {
  unsigned long long hash = 14695981039346656037ull;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211ull;
  return hash;
}

enum { N = 300 };
static double a[N * N], b[N * N], c[N * N];
static _Thread_local double weights[N];

__attribute__((noinline)) double *get_weight(int index) {
  return &weights[index];
}

__attribute__((noinline)) void multiply(int n, double *z, const double *x,
                                        const double *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += x[i * n + k] * y[k * n + j];
      z[i * n + j] = sum * *get_weight(i);
    }
}

int main(void) {
  static volatile int size = N;
  for (int i = 0; i < N * N; i++)
    a[i] = i % 7, b[i] = i % 5, weights[i % N] = 2;
  multiply(size, c, a, b);
  printf("%g %g %016llx\n", c[0], c[N * N - 1], hash_bytes(c, sizeof c));
}
