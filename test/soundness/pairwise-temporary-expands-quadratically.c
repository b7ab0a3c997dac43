// The arrays take O(n * d) bytes. A scalar and a scratch row must not be expanded to n * n elements.
// RUN: %same-output %s -O3 -march=native | FileCheck %s
// CHECK: 'sum_kernels': transformed the nest
// CHECK: 'apply_attention': transformed the nest
#include <stdio.h>
#include <sys/resource.h>

enum { N = 6000, D = 32, LIMIT_KIB = 64 << 10 };
static volatile int size = N, dimension = D;
static double queries[N * D], keys[N * D], values[N * D], output[N * D],
    scratch[N], density[N];

__attribute__((noinline)) void sum_kernels(int n, int d, const double *q,
                                           const double *k, double *out) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double dot = 0;
      for (int p = 0; p < d; p++)
        dot += q[i * d + p] * k[j * d + p];
      out[j] += dot * dot;
    }
}

__attribute__((noinline)) void apply_attention(int n, int d, const double *q,
                                               const double *k, const double *v,
                                               double *scores, double *out) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      double dot = 0;
      for (int p = 0; p < d; p++)
        dot += q[i * d + p] * k[j * d + p];
      scores[j] = dot;
    }
    for (int p = 0; p < d; p++) {
      double sum = 0;
      for (int j = 0; j < n; j++)
        sum += scores[j] * v[j * d + p];
      out[i * d + p] = sum;
    }
  }
}

static void print_peak_memory(const char *name, double result) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  fprintf(stderr, "%s: peak RSS %ld KiB\n", name, usage.ru_maxrss);
  printf("%s %a, peak RSS below 64 MiB: %d\n", name, result,
         usage.ru_maxrss < LIMIT_KIB);
}

int main(int argc, char **argv) {
  for (int i = 0; i < N * D; i++)
    queries[i] = i % 13, keys[i] = i % 7, values[i] = i % 5;
  // With an argument, only the second nest runs.
  if (argc == 1) {
    sum_kernels(size, dimension, queries, keys, density);
    print_peak_memory("sum_kernels", density[7]);
  }
  apply_attention(size, dimension, queries, keys, values, scratch, output);
  print_peak_memory("apply_attention", output[7]);
}
