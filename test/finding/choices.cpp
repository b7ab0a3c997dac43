// A choice between elements is a choice between their values.
// RUN: %compare %s -std=c++20 -O3 -march=native
#include "harness.h"
#include <algorithm>

KERNEL(maximum) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = std::max(c[i][j], a[j][i]);
}

KERNEL(nested) {
#pragma tile sizes(8, 32, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] = std::max(c[i][j], std::min(a[i][k], b[k][j]));
}

KERNEL(clamped) {
#pragma tessera interchange
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = std::clamp(c[i][j], -1.0, std::max(a[j][i], 1.0));
}

KERNEL(lvalues) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      const Element &chosen = a[i][j] < 0 ? c[i][j] : b[j][i];
      c[i][j] = 2 * chosen;
    }
}

KERNEL(only_the_chosen_is_loaded) {
  Row *volatile hidden = nullptr;
  Row *absent = hidden;
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      const Element *rare = &absent[i][j], *usual = &c[i][j];
      c[i][j] = 2 * *(a[i][j] > 100 ? rare : usual);
    }
}

KERNEL(list) {
#pragma tile sizes(8, 8)
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      c[i][j] = std::min({c[i - 1][j] + 1, c[i][j - 1] + 1, a[i][j]});
}

KERNEL(stores_in_every_arm) {
#pragma tile sizes(8, 16)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      if (a[i][j] < -2)
        continue;
      if (c[i][j] < a[i][j])
        c[i][j] *= 2;
      else if (b[j][i] > 0)
        c[i][j] = b[j][i];
      else
        c[i][j] = 0;
    }
}
