// RUN: %compare %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"
#include <math.h>
#include <stdlib.h>

KERNEL(condition_on_counters) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (i == j)
        c[i][j] = 1;
      else if ((i + j) % 3 == 0)
        c[i][j] = a[j][i];
}

KERNEL(condition_on_data) {
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) {
        if (a[i][k] < 0)
          continue;
        c[i][j] += a[i][k] * b[k][j];
      }
}

KERNEL(guarded_division) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      int divisor = (int)b[i][j] % 5;
      if (divisor != 0)
        c[i][j] = 1000 / divisor;
    }
}

KERNEL(choice) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      switch (shuffled[j] & 3) {
      case 0:
        c[i][j] = a[i][j];
        break;
      case 1:
        c[i][j] = b[i][j];
      }
}

KERNEL(library_calls) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = fmax(sqrt(fabs(a[j][i])), sin(b[i][j])) + abs(i - j);
}

static Element square(Element x) { return x * x; }
KERNEL(visible_function) {
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += square(a[i][k] - b[j][k]);
}

// Weak, so that only the attribute tells what it does.
__attribute__((const, weak)) Element opaque(Element x) { return x / 3; }
KERNEL(const_function) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = opaque(a[j][i]);
}

AS_WRITTEN(function_with_effects) {
// expected-warning-re@+1 {{'tile' was not applied: the call to 'record' on line {{[0-9]+}} may have side effects}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      record(i - j);
}

KERNEL(indirect_read) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[shuffled[j]][i];
}

AS_WRITTEN(indirect_store) {
// expected-warning-re@+1 {{'tile' was not applied: {{.*}}c[0][shuffled[i + j / 8]]}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[0][shuffled[i + j / 8]] += a[i][j];
}

AS_WRITTEN(volatile_store) {
// expected-warning@+1 {{'tile' was not applied: the volatile access}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      *(volatile Element *)&c[i][j] = 1;
}

KERNEL(flat) {
  Element *x = *a, *y = *b, *z = *c;
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        z[i * n + j] += x[i * p + k] * y[k * n + j];
}

// At some sizes the rows run into one another, and the original loops must run.
KERNEL(leading_dimension) {
  Element *z = *c;
  int stride = p + 33 - 20 * (m == 33);
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      z[i * stride + j] = z[i * stride + j] / 2 + a[i][j];
}

KERNEL(variable_length) {
  Element(*x)[p + 1] = (void *)a, (*z)[n + 1] = (void *)c;
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        z[i][j] += x[i][k] * b[k][j];
}

KERNEL(running_index) {
  Element *z = *c;
  int at = 0;
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      z[at++] = a[j][i];
  record(at);
}

KERNEL(complex_numbers) {
  _Complex double *x = (void *)a, *z = (void *)c;
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n / 2; j++)
      z[i * 64 + j] += x[j * 64 + i];
}

AS_WRITTEN(strict_floating_point) {
#pragma STDC FENV_ACCESS ON
// expected-warning@+1 {{'tile' was not applied: it is compiled with strict floating-point semantics}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

// A parameter may have a name of the kind that Tessera gives to other values.
static __attribute__((noinline)) void shift(int p1, int *offset,
                                            Row *restrict c) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < p1; i++)
    for (int j = 0; j < *offset; j++)
      c[i][j] += 1;
}
KERNEL(parameter_names) { shift(m, &n, c); }
