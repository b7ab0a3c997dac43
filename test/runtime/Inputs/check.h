// Runs product.c on arrays of exactly the right size, and checks the result.
#include <assert.h>
#include <errno.h>
#include <stdlib.h>

void multiply(int m, int n, int p, double *a, double *b, double *c);

// Tests replace some allocators, so the arrays come from this one.
static double *numbers(int count, int period) {
  double *array = calloc(count, sizeof *array);
  for (int i = 0; i < count; i++)
    array[i] = i % period;
  return array;
}

static void check_product(int m, int n, int p, int times) {
  double *a = numbers(m * p, 7), *b = numbers(p * n, 11),
         *c = numbers(m * n, 1);
  errno = EDOM;
  multiply(m, n, p, a, b, c);
  assert(errno == EDOM);
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      assert(c[i * n + j] == times * sum);
    }
  free(a);
  free(b);
  free(c);
}
