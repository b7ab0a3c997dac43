// RUN: %compare %s -std=c++17 -O3 -march=native
#include "harness.h"
#include <vector>

KERNEL(range_for) {
  std::vector<Element> weights(*a, *a + n);
#pragma tessera interchange
  for (int i = 0; i < m; i++)
    for (Element weight : weights)
      c[0][i] += weight * b[0][i];
}

KERNEL(iterators) {
  std::vector<Element> weights(*a, *a + n);
#pragma tessera loop(i, weight) tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (auto weight = weights.cbegin(); weight != weights.cend(); ++weight)
      c[0][i] += *weight * b[0][i];
}

KERNEL(size_as_bound) {
  std::vector<Element> weights(*a, *a + n);
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (std::size_t j = 0; j < weights.size(); j++)
      c[i][j] += weights[j];
}
