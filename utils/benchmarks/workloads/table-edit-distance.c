// The edit-distance table: only its anti-diagonals are parallel.
#include "harness.h"

static inline int smaller(int a, int b) { return a < b ? a : b; }

KERNEL void fill(int m, int n, const int *s, const int *t,
                 int cost[m + 1][n + 1]) {
  for (int i = 0; i <= m; i++)
    cost[i][0] = i;
  for (int j = 0; j <= n; j++)
    cost[0][j] = j;
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++)
      cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                           cost[i - 1][j - 1] + (s[i - 1] != t[j - 1]));
}

int main(void) {
  int m = extent(90, 4001), n = extent(101, 4203);
  int *s = ints(m, 4), *t = ints(n, 4);
  void *cost = ints((m + 1) * (n + 1), 9);
  while (timing())
    fill(m, n, s, t, cost);
}
