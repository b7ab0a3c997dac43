// A scatter lowers the bound, so later lanes must not load.
// RUN: %same-output %s -O2 -march=native
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
#include <sys/mman.h>
NOINLINE void scatter(int *out, const long *index, const float *x,
                      const int *count) {
  for (int i = 0; i < *count; i++)
    out[index[i]] = expf(x[i]) + sinf(x[i]);
}
long indices[1024];
int out[2];
int main(void) {
  char *pages =
      mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  out[0] = 1024;
  scatter(out, indices, (float *)(pages + 4096) - 1, out);
  printf("%d\n", out[0]);
}
