// Loops written with the C++ library.
// RUN: %compare %s -std=c++20 -O3 -march=native -fpolly
#include "harness.h"
#include <algorithm>
#include <numeric>
#include <span>

[[gnu::noinline]] void diffuse(int steps, int h, int w, Element *&now,
                               Element *&next) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        next[y * w + x] = (now[(y - 1) * w + x] + now[(y + 1) * w + x]) / 2;
    std::swap(now, next);
  }
}
KERNEL(swapped_references) {
  Element *now = *a, *next = *b;
  diffuse(p, m, n, now, next);
  record(now == *a);
  diffuse(p, m, n, now, now);
}

KERNEL(spans_and_algorithms) {
  std::size_t width = n;
  std::span<Element> right(*b, p * width), out(*c, m * width);
  for (int i = 0; i < m; i++) {
    std::span<Element> row = out.subspan(i * width, width);
    std::fill(row.begin(), row.end(), 0);
    for (int k = 0; k < p; k++)
      std::transform(row.begin(), row.end(), right.begin() + k * width,
                     row.begin(),
                     [&](Element x, Element y) { return x + a[i][k] * y; });
  }
}

KERNEL(inner_product) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = std::inner_product(a[i], a[i] + p, b[j], Element());
}
