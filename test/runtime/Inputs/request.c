// Checks what a large product asks of the heap, and leaves before computing it.
#include <assert.h>
#include <stdlib.h>
#include <tessera/runtime.h>

void multiply(int m, int n, int p, double *a, double *b, double *c);

void *tessera_alloc(size_t size, size_t alignment) {
  assert(size < 16 << 20);
  _Exit(0);
}

void tessera_free(void *pointer) {}

int main(int argc, char **argv) {
  long m = atol(argv[1]), n = atol(argv[2]), p = atol(argv[3]);
  multiply(m, n, p, malloc(8 * m * p), malloc(8 * p * n), malloc(8 * m * n));
  return 1;
}
