// Runs a product and a stencil that are large enough for threads, in the
// setting that the argument names, and prints a hash of each result.
#include <fenv.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) void

KERNEL multiply(int m, int n, double a[m][n], double b[n][n], double c[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL smooth(int steps, int n, double a[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        a[y][x] = (a[y - 1][x] + a[y][x - 1] + a[y][x + 1] + a[y + 1][x]) / 4.1;
}

static int allocations_fail;

void *tessera_alloc(size_t size, size_t alignment) {
  return allocations_fail ? NULL : aligned_alloc(alignment, size);
}

void tessera_free(void *pointer) { free(pointer); }

static unsigned long work(int m, int n) {
  double *all = malloc(3 * n * n * sizeof *all);
  for (int i = 0; i < 3 * n * n; i++)
    all[i] = (double)(i * 7 % 31 - 15) / 7;
  multiply(m, n, (void *)all, (void *)(all + n * n), (void *)(all + 2 * n * n));
  smooth(8, n, (void *)all);
  unsigned long hash = 0;
  for (int i = 0; i < 3 * n * n; i++) {
    unsigned long bits;
    memcpy(&bits, all + i, sizeof bits);
    hash = hash * 31 + bits;
  }
  free(all);
  return hash;
}

static int threads_in_process(void) {
  FILE *status = fopen("/proc/self/status", "r");
  char line[256];
  int count = 0;
  while (fgets(line, sizeof line, status))
    sscanf(line, "Threads: %d", &count);
  fclose(status);
  return count;
}

int main(int argc, char **argv) {
  unsigned long hashes[2] = {0};
  allocations_fail = !strcmp(argv[1], "no-memory");
  if (!strcmp(argv[1], "nested")) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    hashes[omp_get_thread_num()] = work(300, 300);
  } else if (!strcmp(argv[1], "small")) {
    hashes[0] = work(30, 30);
  } else {
    // The team exists by the time that the mode changes.
    hashes[0] = work(300, 300);
    fesetround(FE_UPWARD);
    hashes[1] = work(9, 600);
  }
  printf("%lx %lx\n", hashes[0], hashes[1]);
  fprintf(stderr, "%d threads\n", threads_in_process());
}
