/* Checks both products. Each argument repeats them, for a profiler's sake. */
#include "product.h"

/* Large enough for the generated code to run, and no multiple of a tile. */
enum { N = 203 };
static double a[N * N], b[N * N], c[N * N];

int main(int argc, char **argv) {
  int i;
  (void)argv;
  for (i = 0; i < N * N; i++) {
    a[i] = i / N + 1;
    b[i] = i % N + 2;
  }
  for (i = 0; i < argc; i++) {
    automatic(N, a, b, c);
    directed(N, a, b, c);
  }
  for (i = 0; i < N * N; i++)
    if (c[i] != 2 * a[i] * b[i] * N * argc)
      return 1;
  return 0;
}
