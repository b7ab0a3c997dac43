// RUN: %tessera -O3 -fpolly -fpolly-report --target=x86_64-linux-gnu -march=haswell -c %s -o %t.o 2> %t.report
// RUN: FileCheck %s < %t.report

// The report's directives can be pasted, and give the same loops.
// RUN: grep '#pragma' %t.report > %t.recipe
// RUN: sed '/^  .. The recipe goes here/r %t.recipe' %s > %t.c
// RUN: %tessera -O3 -Werror -Rpass=tessera --target=x86_64-linux-gnu -march=haswell -c %t.c -o %t.o 2>&1 | FileCheck %s --check-prefix=PASTED
// PASTED: transformed the nest: tiles of {{.*}}a register tile of 6 x 8 (i x j), packed 'b'

void multiply(int n, double a[n][n], double b[n][n], double c[n][n]) {
  // CHECK: report.c:[[@LINE+3]]:3: in 'multiply': transformed the nest: cache blocks, a register tile of 6 x 8 (i x j), packed 'b'
  // CHECK: #pragma tessera tile sizes(
  // The recipe goes here.
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}

void fill(int n, double a[n][n]) {
  // CHECK: in 'fill': left the nest as written: not profitable: the estimated speedup is {{[01]\.[0-9]+}}, and the minimum is 1.40
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] *= 2;
}

void tiny(double a[3][3], double b[3][3], double c[3][3]) {
  // CHECK: in 'tiny': left the nest as written: {{.*}}not profitable: the estimated speedup is 0.
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      for (int k = 0; k < 3; k++)
        c[i][j] += a[i][k] * b[k][j];
}

double total(int n, double a[n][n]) {
  double sum = 0;
  // CHECK: in 'total': left the nest as written: its reduction has no parallel loop
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      sum += a[i][j];
  return sum;
}
