// A directive that is estimated to cost far more than it gains is applied, with
// a warning.
// RUN: %tessera -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %tessera -O2 -Werror -Wno-backend-plugin -Wno-pass-failed -c %s -o %t.o

void scale(int n, double a[n][n], double b[n][n]) {
  // CHECK: warning: {{.*}}costs.c:[[@LINE+1]]:{{.*}} the copy of 'a' is estimated to cost more than it gains
#pragma tessera pack array(a)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[i][j] = 2 * a[i][j];
}

void add_to_rows(int n, double a[n], double b[n][n]) {
#pragma tessera pack array(a)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[i][j] += a[j];
}

void by_columns(int n, float a[n][n], float b[n][n]) {
  // CHECK: warning: {{.*}}costs.c:[[@LINE+1]]:{{.*}} this order of the loops is estimated to be {{[0-9]+}} times slower
#pragma tessera interchange
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[i][j] += a[i][j];
}

void by_rows(int n, float a[n][n], float b[n][n]) {
#pragma tessera interchange
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      b[i][j] += a[i][j];
}

void clear_negatives(int n, double a[n][n], double b[n][n]) {
  // CHECK: costs.c:[[@LINE+1]]:{{.*}} warning: 'pack' was not applied
#pragma tessera pack array(a)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (b[i][j] < 0)
        a[i][j] = 0;
}
