// An expanded scalar takes a tile, or one extent times a tile. The kernels still
// run at sizes where a whole matrix of it would exceed the limit.
// RUN: %tessera -O3 -march=native -fpolly -fpolly-allocator=custom %s -o %t && %t | FileCheck %s
// RUN: %tessera -O2 -fpolly -fpolly-allocator=custom %s -o %t && %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <tessera/runtime.h>

enum { N = 1600, COLUMN_COUNT = 20000, MAX_BYTES = 16 << 20 };
static size_t peak_size;

void *tessera_alloc(size_t size, size_t alignment) {
  peak_size = size > peak_size ? size : peak_size;
  return aligned_alloc(alignment, size);
}

void tessera_free(void *pointer) { free(pointer); }

__attribute__((noinline)) void eliminate(int n, double *a) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      double factor = a[i * n + k] / a[k * n + k];
      for (int j = k; j < n; j++)
        a[i * n + j] -= factor * a[k * n + j];
    }
}

__attribute__((noinline)) void multiply(int m, int n, int p, double alpha,
                                        double beta, const double *a,
                                        const double *b, double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}

// Fission would expand the scalar over the whole matrix.
__attribute__((noinline)) void distribute(int n, double *a, double *b) {
#pragma tessera fission
  for (int i = 0; i < n; i++) {
#pragma tessera fission
    for (int j = 0; j < n; j++) {
      double square = a[i * n + j] * a[i * n + j];
      a[i * n + j] = square + 1;
      b[i * n + j] = square + 2;
    }
  }
}

static void print_peak_size(const char *name) {
  printf("%s: %s\n", name,
         !peak_size              ? "no buffer"
         : peak_size < MAX_BYTES ? "small"
                                 : "large");
  peak_size = 0;
}

int main(void) {
  double *a = calloc(N * N, sizeof *a), *b = calloc(N * N, sizeof *b);
  double *c = calloc(256 * COLUMN_COUNT, sizeof *c);
  // CHECK: eliminate: small
  eliminate(N, a);
  print_peak_size("eliminate");
  // CHECK: multiply: small
  multiply(256, COLUMN_COUNT, 32, 2, 3, a, b, c);
  print_peak_size("multiply");
  // CHECK: distribute: no buffer
  distribute(N, a, b);
  print_peak_size("distribute");
}
