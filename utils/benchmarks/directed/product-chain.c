// Two integer products on variable-length arrays in one function.
#include "harness.h"

enum { Rows = 512, Block = 256 };

KERNEL void chain(int n, int a[n][n], int b[n][n], int ab[n][n],
                  int aba[n][n]) {
#pragma pack array(a, b)
#pragma tile sizes(Rows, Block, Block)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        ab[i][j] += a[i][k] * b[k][j];
#pragma pack array(ab)
#pragma pack array(a)
#pragma tile(Rows, Block, 2 * Block)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        aba[i][j] += ab[i][k] * a[k][j];
}

int main(void) {
  int n = extent(50, 803);
  void *a = ints(n * n, 9), *b = ints(n * n, 9), *ab = ints(n * n, 9),
       *aba = ints(n * n, 9);
  while (timing())
    chain(n, a, b, ab, aba);
}
