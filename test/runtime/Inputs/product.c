// Packed products in one function. The macros let a test vary them.
#define QUOTED(...) _Pragma(#__VA_ARGS__)
#define EXPANDED(...) QUOTED(__VA_ARGS__)
#ifndef CLAUSES
#define CLAUSES
#endif
#ifndef SIZES
#define SIZES sizes(96, 128, 128)
#endif
#ifndef REPEAT
#define REPEAT(x) x
#endif
#define TWO(x) x x
#define TWENTY(x) TWO(TWO(x x x x x))

// clang-format off
void multiply(int m, int n, int p, double *a, double *b, double *c) {
  REPEAT(
    EXPANDED(tessera pack array(a, b) CLAUSES)
    EXPANDED(tessera tile SIZES)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < p; k++)
          c[i * n + j] += a[i * p + k] * b[k * n + j];
  )
}
