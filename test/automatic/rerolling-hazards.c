// Statements that only resemble an unrolled loop keep their order.
// RUN: %compare %s -fpolly -fpolly-ignore-cost-model -O3 -march=native -fpolly-dump=model | FileCheck %s
#include "harness.h"

// The second column is read before the first one's last update.
// CHECK: writes c {{.*}} -> [i0, 3 + 2i1]
KERNEL(interleaved_dependence) {
  for (int i = 0; i < m; i++)
    for (int j = 2; j < n; j += 2)
      for (int k = 0; k < p; k++) {
        c[i][j] += c[i][j - 1] * b[k][j] / 64;
        c[i][j + 1] += c[i][j] * b[k][j + 1] / 64;
      }
}

// CHECK: writes c {{.*}} -> [i0, 1 + 2i1]
KERNEL(different_operations) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j += 2)
      for (int k = 0; k < p; k++) {
        c[i][j] += a[i][k] * b[k][j];
        c[i][j + 1] -= a[i][k] * b[k][j + 1];
      }
}

// CHECK: writes c {{.*}} -> [i0, 1 + 2i1]
KERNEL(accumulator_read_by_other_offset) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j += 2) {
      Element first = 0, second = 0;
      for (int k = 0; k < p; k++) {
        first += a[i][k] * b[k][j];
        second += a[i][k] * b[k][j + 1];
      }
      c[i][j] = second;
      c[i][j + 1] = first;
    }
}
