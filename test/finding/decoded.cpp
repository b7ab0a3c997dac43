// RUN: %compare %s -std=c++23 -O3 -march=native -fpolly
// RUN: %compare %s -std=c++23 -fpolly
#include "harness.h"
#include <ranges>

using std::views::cartesian_product;
using std::views::iota;

// PLAN: into 3 loops, cache blocks
KERNEL(three_ranges) {
  for (auto [i, j, k] : cartesian_product(iota(0, m), iota(0, n), iota(0, p)))
    c[i][j] += a[i][k] * b[k][j];
}

// PLAN: into 2 loops, cache blocks
KERNEL(two_ranges) {
  for (auto [i, j] : cartesian_product(iota(1, m + 1), iota(2, n + 2)))
    for (int k = 0; k < p; k++)
      c[i][j] += a[i][k] * b[k][j];
}

// PLAN: into 2 loops, a register tile
KERNEL(flat_range) {
  for (int index : iota(0, m * n))
    c[index / n][index % n] = a[index % n][index / n];
}

// PLAN: into 2 loops, cache blocks
KERNEL(lambda) {
  auto multiply = [&](int flat) {
    for (int k = 0; k < p; k++)
      c[flat / n][flat % n] += a[flat / n][k] * b[k][flat % n];
  };
  for (int index = 0; index < m * n; index++)
    multiply(index);
}
