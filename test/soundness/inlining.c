// A function is inlined where Clang inlines it, and only there.
// REQUIRES: x86_64
// RUN: %same-output %s -O2 -fno-math-errno | FileCheck %s
// RUN: %same-output %s -O2 -fno-math-errno -fpolly-dispatch | FileCheck %s
// RUN: %tessera -O2 -fno-math-errno -fpolly -S %s -o - | FileCheck %s --check-prefix=ASSEMBLY
#include <math.h>
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

// Clang inlines this by its cost, and fuses in the callers that can.
// CHECK: 'multiply': transformed the nest
static void multiply(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
// ASSEMBLY: {{^}}multiply.tessera.1:
// ASSEMBLY-NOT: .Lfunc_end
// ASSEMBLY: vfmadd{{.*}}ymm

__attribute__((noinline, target("avx2,fma"))) void multiply_fused(int n) {
  multiply(n, left, right, result);
}

// A kernel for a newer processor must not fuse in this callee.
static double multiply_add(double x, double y, double z);
__attribute__((noinline)) void call_in_loops(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      result[i * n + j] = multiply_add(left[j * n + i], right[j], 0.1);
}
static double multiply_add(double x, double y, double z) { return x * y + z; }

static void print_hash(void) {
  unsigned long hash = 0;
  for (unsigned i = 0; i < sizeof result; i++)
    hash = hash * 31 + ((unsigned char *)result)[i];
  printf("%lx\n", hash);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = 1.0 / (i % 97 + 1), right[i] = 1.0 / (i % 89 + 3);
  multiply(size, left, right, result);
  print_hash();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    multiply_fused(size);
  print_hash();
  call_in_loops(size);
  print_hash();
}
