// As part of the domain, this condition took 11 s to exhaust isl's budget.
// RUN: %tessera -O2 -fpolly -fpolly-report -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=budget
// CHECK: in 'factor'
void factor(int n, unsigned long seed, const int *a, int (*b)[n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      int sum = a[i * n + j];
      for (int k = 0; k != j; k++)
        if ((seed * 11400714819323198485ul + (3 * i + j)) % 7 != 1)
          sum -= b[i][k] * b[j][k];
      b[i][j] = i == j ? sum : b[j][j] > 0 ? sum / b[j][j] : 1;
    }
}

// This one splits the domain, which took 5 s to scan.
// RUN: %tessera -O2 -fpolly-dump=model -c %s -o %t.o \
// RUN:   | FileCheck %s --check-prefix=MODEL --implicit-check-not=floor
// MODEL: loop k
void skip_fifths(int n, float *a, const float *b, unsigned long seed) {
#pragma tile
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 1; k < n; k++)
        if ((seed * 16777619ul + (i + k)) % 5 != 1)
          a[j * n + i] -= b[i * n + k];
}
