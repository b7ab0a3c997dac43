// C = alpha A B + beta C on variable-length arrays, already in the
// cache-friendly order.
#include "harness.h"

KERNEL void update(int m, int n, int p, float alpha, float beta, float a[m][p],
                   float b[p][n], float c[m][n]) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] *= beta;
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        c[i][j] += alpha * a[i][k] * b[k][j];
  }
}

int main(void) {
  int m = extent(61, 1303), n = extent(70, 1411), p = extent(53, 1237);
  void *a = floats(m * p), *b = floats(p * n), *c = floats(m * n);
  while (timing())
    update(m, n, p, 1.25f, 0.5f, a, b, c);
}
