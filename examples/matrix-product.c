// A plain matrix product with two directives. utils/demo builds and times it.
// Usage: matrix-product RESULT-FILE
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void multiply(int m, int n, int p, const double *a, const double *b,
              double *c) {
#pragma pack array(a, b)
#pragma tile sizes(1024, 256, 256)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += a[i * p + k] * b[k * n + j];
}

enum { Size = 1000 };
static double left[Size * Size], right[Size * Size], product[Size * Size];

int main(int argc, char **argv) {
  FILE *result = argc == 2 ? fopen(argv[1], "wb") : NULL;
  if (!result) {
    fputs("matrix-product: name a file to write the result to\n", stderr);
    return 1;
  }
  for (int i = 0; i < Size * Size; i++) {
    left[i] = drand48() - 0.5;
    right[i] = drand48() - 0.5;
    product[i] = drand48() - 0.5;
  }

  clock_t start = clock();
  multiply(Size, Size, Size, left, right, product);
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

  printf("%8.1f ms %7.1f GFLOP/s\n", 1e3 * seconds,
         2e-9 * Size * Size * Size / seconds);
  fwrite(product, sizeof product, 1, result);
  return fclose(result) != 0;
}
