// No source operation raises an exception, so no inactive lane may set a flag.
// RUN: %same-output %s -O3 -march=native | FileCheck %s
// RUN: %same-output %s -O2 | FileCheck %s
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 107 };
static volatile int size = N;
static double a[N * N], b[N * N], c[N * N];

#define NEST(name, columns, statement)                                         \
  __attribute__((noinline)) void name(int n) {                                 \
    _Pragma("tile") for (int i = 0; i < n; i++) for (int j = 0; j < columns;   \
                                                     j++) for (int k = 0;      \
                                                               k < n; k++) {   \
      double x = a[i * n + k], y = b[k * n + j], *z = c + i * n + j;           \
      statement;                                                               \
    }                                                                          \
  }

// CHECK-COUNT-9: transformed the nest
NEST(multiply, n, *z += x * y)
NEST(multiply_triangle, i + 1, *z += x * y)
NEST(divide, n, *z += x / y)
NEST(invert, n, *z += x * (1 / y))
NEST(take_root, n, *z += x * sqrt(y - 1))
NEST(convert, n, *z += x + (int)(1 / y))
NEST(minimize, n, *z = x + y < *z ? x + y : *z)
NEST(clamp_terms, n, *z += x + 0.25 < y ? x + 0.25 : y)
NEST(skip_diagonal, n, *z += j == k ? 0 : x / (j - k) / y / y / y)

static void run(const char *name, void nest(int)) {
  memset(c, 0, sizeof c);
  feclearexcept(FE_ALL_EXCEPT);
  nest(size);
  printf("%s %x %a\n", name,
         fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), c[N * N - 1]);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    a[i] = 1 + i % 7, b[i] = 2 + i % 5;
  // Infinity times the zero of a masked load would be invalid.
  a[N + 2] = INFINITY;
  run("multiply", multiply);
  run("divide", divide);
  run("invert", invert);
  run("take_root", take_root);
  run("convert", convert);
  run("minimize", minimize);
  run("clamp_terms", clamp_terms);
  // The product of these two lies outside the triangle.
  a[N + 2] = b[2 * N + 2] = 1e300;
  run("multiply_triangle", multiply_triangle);
  // Clang may evaluate the division on the diagonal, so only Tessera's flag counts.
#ifdef __tessera__
  feclearexcept(FE_ALL_EXCEPT);
  skip_diagonal(size);
  return fetestexcept(FE_DIVBYZERO);
#endif
}
