#ifndef TESSERA_BENCHMARKS_PRODUCT_H
#define TESSERA_BENCHMARKS_PRODUCT_H
#ifdef __cplusplus
extern "C" {
#endif

// c = a b, where a is m x p and b is p x n.
void multiply(int m, int n, int p, const REAL *a, const REAL *b, REAL *c);

// How much of the old c OpenBLAS adds, to match a workload that does.
extern REAL beta;

#ifdef __cplusplus
}
#endif
#endif
