#include "product.h"
#include <cblas.h>

void multiply(int m, int n, int p, const REAL *a, const REAL *b, REAL *c) {
  _Generic(beta, double: cblas_dgemm, float: cblas_sgemm)(
      CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, p, 1, a, p, b, n, beta,
      c, n);
}
