// Clang does not inline a callee with a large frame into a recursive function.
// RUN: %same-output %s -O2 -pthread | FileCheck %s
// CHECK: 'multiply_recursively': transformed the nest
#include <pthread.h>
#include <stdio.h>

enum { N = 40, DEPTH = 30, STACK_BYTES = 128 << 10 };
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

static void log_level(int level) {
  char line[8192];
  snprintf(line, sizeof line, "level %d", level);
  if (level == 1)
    puts(line);
}

void multiply_recursively(int level, int n, const double *a, const double *b,
                          double *c) {
  if (level == 0)
    return;
  multiply_recursively(level - 1, n, a, b, c);
  log_level(level);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static void *run_recursion(void *unused) {
  multiply_recursively(DEPTH, size, left, right, result);
  return unused;
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    left[i] = i % 13, right[i] = i % 7;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_attr_setguardsize(&attributes, 1 << 20);
  pthread_t thread;
  pthread_create(&thread, &attributes, run_recursion, NULL);
  pthread_join(thread, NULL);
  printf("%g\n", result[N + 1]);
}
