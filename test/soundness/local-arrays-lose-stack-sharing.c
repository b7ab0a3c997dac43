// Each nest has its own 32 KiB local array. Clang gives all of them one stack slot.
// RUN: %same-output %s -O2 -pthread | FileCheck %s
// CHECK: 'update_five_times': transformed the nest
#include <pthread.h>
#include <stdio.h>

// AddressSanitizer disables the sharing of stack slots.
enum {
  N = 100,
  MAX_COLUMNS = 4096,
  STACK_BYTES = __has_feature(address_sanitizer) ? 1 << 20 : 128 << 10
};
static volatile int size = N;
static double left[N * N], right[N * N], result[N * N];

#define UPDATE(scale)                                                          \
  for (int i = 0; i < n; i++) {                                                \
    double row[MAX_COLUMNS];                                                   \
    for (int j = 0; j < n; j++)                                                \
      row[j] = 0;                                                              \
    for (int k = 0; k < n; k++)                                                \
      for (int j = 0; j < n; j++)                                              \
        row[j] += a[i * n + k] * b[k * n + j];                                 \
    for (int j = 0; j < n; j++)                                                \
      c[i * n + j] += scale * row[j];                                          \
  }

__attribute__((noinline)) void update_five_times(int n, const double *a,
                                                 const double *b, double *c) {
  UPDATE(2) UPDATE(3) UPDATE(4) UPDATE(5) UPDATE(6)
}

static void *run_updates(void *unused) {
  update_five_times(size, left, right, result);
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
  pthread_create(&thread, &attributes, run_updates, NULL);
  pthread_join(thread, NULL);
  printf("%a\n", result[N + 1]);
}
