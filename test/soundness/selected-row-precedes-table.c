// The alias check must not load rows[-1], which the source never loads.
// RUN: %same-output %s -O2 -march=native | FileCheck %s
// CHECK: in 'blur': transformed the nest
#include <stdio.h>
#include <sys/mman.h>
__attribute__((noinline)) void blur(int m, int n, double **rows, double *edge,
                                    double *c) {
  for (int y = 0; y < m; y++) {
    const double *up = y == 0 ? edge : rows[y - 1];
    const double *down = y == m - 1 ? edge : rows[y + 1];
    for (int x = 0; x < n; x++)
      c[y * n + x] = up[x] + down[x] + rows[y][x];
  }
}
static double a[256][256], c[256 * 256], edge[256] = {3};
int main(void) {
  char *pages =
      mmap(0, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_READ | PROT_WRITE);
  double **rows = (double **)(pages + 4096);
  volatile int size = 256;
  for (int y = 0; y < size; y++)
    rows[y] = a[y];
  blur(size, size, rows, edge, c);
  printf("%g\n", c[0]);
}
