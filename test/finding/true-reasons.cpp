// A reason names its real cause, in the source's own names.
// RUN: %tessera++ -O2 -fpolly -fpolly-report -c %s -o %t.o 2>&1 | FileCheck %s \
// RUN:   --implicit-check-not=unchecked --implicit-check-not="'__" --implicit-check-not="*__" \
// RUN:   --implicit-check-not="''"
#include <numeric>

void multiply_sparse(int n, const int *row_starts, const double *values,
                     double *sums) {
  // CHECK: the lower bound of the loop on line [[@LINE+2]] depends on data
  for (int row = 0; row < n; row++)
    for (int entry = row_starts[row]; entry < row_starts[row + 1]; entry++)
      sums[row] += values[entry];
}

void count(int n, const int *bins, int *counts) {
  // CHECK: the address of 'counts[bins[i * n + j]]' on line [[@LINE+3]] is not an affine function
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      counts[bins[i * n + j]]++;
}

void sum_products(int n, double *a, const int *rows, double *sums) {
  // CHECK: in 'sum_products{{.*}}left the nest as written
  for (int i = 0; i < n; i++)
    sums[i] = std::inner_product(a, a + n, a + rows[i] * n, 0.0);
}
