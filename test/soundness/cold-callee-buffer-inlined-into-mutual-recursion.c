// Clang does not inline the only call of a cold function. Inlining it would add 64 KiB
// of stack to each level of the mutual recursion.
// RUN: %same-output %s -O2 | FileCheck %s
// CHECK: transformed the nest
#include <stdio.h>

enum { N = 150 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

void descend_level(int depth);

__attribute__((cold)) static void report_depth(int depth) {
  char text[65536];
  snprintf(text, sizeof text, "depth %d", depth);
  puts(text);
  snprintf(text, sizeof text, "value %g", result[N + 1]);
  puts(text);
}

__attribute__((noinline)) void visit_level(int depth, int n, const double *a,
                                           const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  if (depth == 0)
    report_depth(depth);
  else
    descend_level(depth - 1);
  c[0] += 1;
}

__attribute__((noinline)) void descend_level(int depth) {
  visit_level(depth, depth ? 1 : size, left, right, result);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = i % 13, right[i] = i % 7;
  descend_level(1000);
  printf("%g\n", result[0]);
}
