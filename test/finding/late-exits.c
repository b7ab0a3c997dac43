// A nest that is left after some of its work is declined before the function is
// copied, unless inlining or constants may remove that way out.
// RUN: %tessera -O2 -fpolly -fpolly-report -c %s -o %t.o \
// RUN:   -Xclang -fdebug-pass-manager > %t.log 2>&1
// RUN: grep ': in ' %t.log | FileCheck %s
// RUN: FileCheck %s --check-prefix=COPY < %t.log
// COPY-NOT: returns.nest
// COPY: inlined.nest

#define PRODUCT(EXIT)                                                          \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < n; j++)                                                \
      for (int k = 0; k < n; k++) {                                            \
        c[i][j] += a[i][k] * a[k][j];                                          \
        if (EXIT)                                                              \
          break;                                                               \
      }

// CHECK: in 'breaks': {{.*}}: the loop on line [[@LINE+5]] has a second exit on line [[@LINE+7]]
void breaks(int n, double c[n][n]) {
  int i, j;
  for (i = 0; i < n; i++)
    // The first negative element ends the row.
    for (j = 0; j < n; j++) {
      c[i][j] *= 2;
      if (c[i][j] < 0)
        break;
    }
}

// CHECK: in 'returns': {{.*}} has a second exit
void returns(int n, double c[n][n]) {
  int i, j;
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {
      c[i][j] *= 2;
      if (c[i][j] < 0)
        return;
    }
}

// CHECK: in 'repeats': {{.*}}: the loop on line [[@LINE+3]] does not have its exit condition
void repeats(int n, double *p) {
  for (int i = 0; i < n; i++)
    do
      *p++ = i;
    while (*p);
}

static int is_tracing(void) { return 0; }

// CHECK: in 'inlined': transformed the nest
void inlined(int n, double c[n][n], double a[n][n]) {
  int tracing = is_tracing();
  PRODUCT(tracing && k > 4)
}

// CHECK: in 'constant': transformed the nest
void constant(int n, double c[n][n], double a[n][n]) {
  int tracing = 0;
  PRODUCT(tracing)
}

static void reset(int *flag) { *flag = 0; }

// CHECK: in 'in_memory': transformed the nest
void in_memory(int n, double c[n][n], double a[n][n]) {
  int tracing;
  reset(&tracing);
  PRODUCT(tracing)
}
