// Clang inlines the function and folds powf(x, 2) to x * x. The two differ in the last bit for some x.
// RUN: %same-output %s -O2 -fno-math-errno | FileCheck %s
// CHECK: 'raise_transposed': transformed the nest
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 100 };
static volatile int size = N;
static float input[N * N], output[N * N];

static inline void raise_transposed(int n, float exponent, const float *from,
                                    float *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i * n + j] = powf(from[j * n + i], exponent);
}

static void print_hash(void) {
  unsigned hash = 0, bits;
  for (int i = 0; i < N * N; i++)
    memcpy(&bits, &output[i], sizeof bits), hash = hash * 31 + bits;
  printf("%08x\n", hash);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    input[i] = 1 + i / 7919.0f;
  raise_transposed(size, 2, input, output);
  print_hash();
  raise_transposed(size, 3, input, output);
  print_hash();
}
