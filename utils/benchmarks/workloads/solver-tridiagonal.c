// One tridiagonal system per row: a recurrence along the contiguous dimension.
#include "harness.h"

KERNEL void solve(int systems, int n, double off, double diagonal[systems][n],
                  double x[systems][n]) {
  for (int s = 0; s < systems; s++) {
    for (int i = 1; i < n; i++) {
      double factor = off / diagonal[s][i - 1];
      diagonal[s][i] -= factor * off;
      x[s][i] -= factor * x[s][i - 1];
    }
    x[s][n - 1] /= diagonal[s][n - 1];
    for (int i = n - 2; i >= 0; i--)
      x[s][i] = (x[s][i] - off * x[s][i + 1]) / diagonal[s][i];
  }
}

int main(void) {
  int systems = extent(42, 2003), n = extent(60, 1001);
  double *diagonal = doubles(systems * n), *x = doubles(systems * n);
  for (int i = 0; i < systems * n; i++)
    diagonal[i] += 4;
  while (timing())
    solve(systems, n, -1, (void *)diagonal, (void *)x);
}
