// A four-index tensor contraction over two summed indices.
#include "harness.h"

KERNEL void contract(int n, int v, double t[n][v][n][v], double w[n][v][n][v],
                     double r[n][n][n][n]) {
  for (int a = 0; a < n; a++)
    for (int b = 0; b < n; b++)
      for (int c = 0; c < n; c++)
        for (int d = 0; d < n; d++)
          for (int e = 0; e < v; e++)
            for (int f = 0; f < v; f++)
              r[a][b][c][d] += t[a][e][b][f] * w[d][f][c][e];
}

int main(void) {
  int n = extent(7, 30), v = extent(6, 27);
  void *t = doubles(n * v * n * v), *w = doubles(n * v * n * v),
       *r = doubles(n * n * n * n);
  while (timing())
    contract(n, v, t, w, r);
}
