// A function with a static table of label addresses also contains a transformed nest.
// RUN: %same-output %s -O2 | FileCheck %s
// RUN: %same-output %s -O2 -g -fPIC | FileCheck %s
// CHECK: 'interpret': transformed the nest
#include <stdio.h>

enum { N = 128 };
static double a[N * N], b[N * N], c[N * N];

__attribute__((noinline)) int interpret(const unsigned char *code, int n) {
  static void *const handlers[] = {&&increment, &&multiply, &&halt};
  int count = 0;
  goto *handlers[*code++];
increment:
  count++;
  goto *handlers[*code++];
multiply:
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  goto *handlers[*code++];
halt:
  return count;
}

int main(void) {
  static const unsigned char code[] = {0, 1, 0, 2};
  static volatile int size = N;
  for (int i = 0; i < N * N; i++)
    a[i] = i % 7, b[i] = i % 5;
  int count = interpret(code, size);
  printf("%d %g\n", count, c[N + 1]);
}
