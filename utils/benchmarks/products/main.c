// Times one of this directory's products, on elements of the type REAL.
// Usage: product M N P BETA, where only OpenBLAS uses BETA.
#include "harness.h"
#include "product.h"
#include <stdlib.h>

REAL beta;

static REAL *reals(size_t count) {
  return _Generic((REAL)0, double: doubles, float: floats)(count);
}

int main(int argc, char **argv) {
  int m = atoi(argv[1]), n = atoi(argv[2]), p = atoi(argv[3]);
  beta = atof(argv[4]);
  REAL *a = reals(m * p), *b = reals(p * n), *c = reals(m * n);
  while (timing())
    multiply(m, n, p, a, b, c);
}
