// A floating-point sum by columns is interchanged only where the flags permit
// reassociation. Its terms are integers, so every order gives the same bits.
// RUN: %tessera -O2 -march=native -ffast-math -fpolly -fpolly-report %s -o %t 2>&1 | FileCheck %s
// RUN: %t
// RUN: %tessera -O2 -march=native -fpolly -fpolly-report -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=STRICT
// CHECK: in 'sum_columns': transformed the nest: {{.*}}interchange
// STRICT: in 'sum_columns': left the nest as written
enum { N = 1000 };
static volatile int size = N;
double matrix[N * N];

__attribute__((noinline)) double sum_columns(int m, int n, const double *a) {
  double sum = 0;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      sum += a[i * n + j];
  return sum;
}

int main(void) {
  for (int index = 0; index < N * N; index++)
    matrix[index] = index % 4;
  return sum_columns(size, size, matrix) != 1.5 * N * N;
}
