#include <assert.h>

void multiply(int n, double **c, double **a, double **b);

// More rows than the overlap test keeps on the stack, in descending order.
enum { N = 260 };
static double a[N][N], c[N][N], *a_rows[N], *c_rows[N];

int main(void) {
  for (int i = 0; i < N; i++) {
    a_rows[i] = a[i];
    c_rows[N - 1 - i] = c[i];
    for (int j = 0; j < N; j++)
      a[i][j] = 1;
  }
  multiply(N, c_rows, a_rows, a_rows);
  assert(c[1][1] == N);
}
