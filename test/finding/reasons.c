// The report gives a true reason for each nest that -fpolly leaves alone.
// DEFINE: %{report} = %tessera -fpolly -fpolly-report -c %s -o %t.o
// RUN: %{report} -O2 2>&1 | FileCheck %s --implicit-check-not=': in '
// RUN: %{report} -Os 2>&1 | FileCheck %s -DWHY='the function is optimized for size; use -O2' --check-prefix=ALL
// RUN: %{report} -Oz 2>&1 | FileCheck %s -DWHY='the function is optimized for size; use -O2' --check-prefix=ALL
// RUN: %{report} -O0 2>&1 | FileCheck %s -DWHY='optimization is off; use -O2' --check-prefix=ALL
// RUN: %{report} -O2 -fsanitize=undefined 2>&1 | FileCheck %s -DWHY='the checks of UndefinedBehaviorSanitizer are in the loops' --check-prefix=ALL
// RUN: %{report} -O2 --coverage 2>&1 | FileCheck %s -DWHY='the counters of --coverage are in the loops' --check-prefix=ALL
// RUN: %{report} -O2 -fprofile-instr-generate 2>&1 | FileCheck %s -DWHY='the counters of -fprofile-instr-generate are in the loops' --check-prefix=ALL
// ALL: in 'scatter': left the nest as written: [[WHY]]
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#define EACH_ELEMENT                                                           \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < n; j++)

double weight(double);
double next_from(void *state);

// CHECK: in 'scatter': {{.*}}: the address of 'x[to[j]]' on line [[@LINE+2]] is not an affine function of the induction variables
void scatter(int n, double a[n][n], double *x, const int *to) {
  EACH_ELEMENT x[to[j]] += a[i][j];
}

// CHECK: in 'logarithm': {{.*}}: the call to 'log' on line [[@LINE+1]] may set 'errno', whose last value depends on the order; use -fno-math-errno
void logarithm(int n, double a[n][n]) { EACH_ELEMENT a[j][i] = log(a[j][i]); }

// CHECK: in 'unknown': {{.*}}: the call to 'weight' on line [[@LINE+1]] may have side effects; if it has none, declare the function 'const'
void unknown(int n, double a[n][n]) { EACH_ELEMENT a[j][i] = weight(a[j][i]); }

// CHECK: in 'stateful': {{.*}}: the call to 'next_from' on line [[@LINE+2]] may have side effects{{$}}
void stateful(int n, double a[n][n], void *state) {
  EACH_ELEMENT a[j][i] = next_from(state);
}

// CHECK: in 'callback': {{.*}}: the call through a pointer on line [[@LINE+2]] may have side effects{{$}}
void callback(int n, double a[n][n], double (*f)(double)) {
  EACH_ELEMENT a[j][i] = f(a[j][i]);
}

// CHECK: in 'asserts': {{.*}}: the check on line [[@LINE+4]] depends on what the nest computes
void asserts(int n, double a[n][n]) {
  EACH_ELEMENT {
    a[j][i] *= 2;
    assert(a[j][i] > 0);
  }
}

// CHECK: in 'returns': {{.*}}: the loop on line [[@LINE+2]] has a second exit on line [[@LINE+3]]
int returns(int n, double a[n][n]) {
  EACH_ELEMENT {
    if (a[j][i] < 0)
      return j;
  }
  return -1;
}

static inline int length(const char *text) {
  int count = 0;
  while (text[count])
    count++;
  return count;
}

// CHECK: in 'inlined': {{.*}}: the bound of a loop in the function called on line [[@LINE+3]] is not affine
void inlined(int n, char **lines, int *lengths) {
  for (int i = 0; i < n; i++)
    lengths[i] = length(lines[i]);
}

// CHECK: in 'pool': {{.*}}: 'x[at]' on line [[@LINE+4]] is not affine, and a run-time alias check is not profitable
void pool(int n, int step, double *y, const double *x) {
  EACH_ELEMENT {
    int at = i * j + step;
    y[i] += x[at];
  }
}
