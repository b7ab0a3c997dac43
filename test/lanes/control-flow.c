// RUN: %compare %s -march=native -fpolly
// RUN: %compare %s -fpolly -fpolly-ignore-cost-model -DFORCED
// RUN: %compare %s -march=native -fpolly -fpolly-ignore-cost-model -DFORCED -g -DELEMENT=float
#include "harness.h"
#include <math.h>

// PLAN: iterations in lanes (i), masked loops
KERNEL(iterate_until_escape) {
  for (int i = 0; i < m; i++) {
    Element x = 0, offset = a[0][i];
    int count = 0;
    while (count < n && x * x < 4) {
      x = x * x + offset;
      count++;
    }
    b[0][i] = x + count;
  }
}

static int find_interval(const Element *knots, int count, Element x) {
  for (int k = 0; k < count; k++) {
    if (knots[k] * x < -0.9f)
      continue;
    if (knots[k] * x * knots[k] > 0.8f)
      return k;
  }
  return -1;
}

// PLAN: iterations in lanes (i), masked loops
KERNEL(return_from_helper) {
  for (int i = m - 1; i >= 0; i--)
    b[0][i] = find_interval(c[0], n, a[0][i]);
}

// PLAN: iterations in lanes (i)
KERNEL(halve_uniform_bound) {
  for (int i = 0; i < m; i++) {
    Element x = a[0][i];
    for (int half = n; half >= 1; half /= 2)
      for (int k = 0; k < half; k++)
        x = x * c[0][k] + 1;
    b[0][i] = x;
  }
}

// These two gain too little from narrower vectors.
#if defined(__AVX512F__) || defined(FORCED)
// PLAN: private arrays
KERNEL(sort_window) {
  for (int i = 0; i < m; i++) {
    Element window[WIDTH];
    for (int count = 0; count <= n; count++) {
      int k = count;
      for (; k > 0 && window[k - 1] > a[count][i]; k--)
        window[k] = window[k - 1];
      window[k] = a[count][i];
    }
    b[0][i] = window[n / 2];
  }
}

// PLAN: iterations in lanes (i), private arrays
KERNEL(reuse_scratch) {
  for (int i = 0; i < m; i++) {
    for (int k = 0; k <= n; k++)
      c[0][k] = a[k][i];
    for (int step = 1; step <= n; step *= 2)
      for (int k = step; k <= n; k++)
        c[0][k] = c[0][k] * 0.5f + c[0][k - step] * 0.25f;
    b[0][i] = c[0][n];
  }
}
#endif

// PLAN: transposed rows, a sequential tail
KERNEL(count_nearest_rows) {
  for (int i = 0; i < m; i++) {
    Element best = INFINITY;
    int nearest = 0;
    for (int j = 0; j < n; j++) {
      Element distance = 0;
      for (int k = 0; k < p; k++)
        distance += (a[i][k] - c[j][k]) * (a[i][k] - c[j][k]);
      if (distance < best) {
        best = distance;
        nearest = j;
      }
    }
    b[0][nearest] += best;
  }
}

static int labels[WIDTH], label_counts[WIDTH];
int *labels_pointer = labels, *counts_pointer = label_counts;

// The count may alias the label that decides a branch.
// PLAN: transposed rows, a sequential tail
KERNEL(relabel_rows) {
  int *label = labels_pointer, *counts = counts_pointer;
  for (int i = 0; i < m; i++) {
    Element best = INFINITY;
    int nearest = 0;
    for (int j = 0; j < n; j++) {
      Element distance = 0;
      for (int k = 0; k < p; k++)
        distance += fabs(a[i][k] - c[j][k]);
      if (distance < best) {
        best = distance;
        nearest = j;
      }
    }
    if (label[i] != nearest)
      b[1][nearest] += 1;
    label[i] = nearest;
    b[0][nearest] += counts[nearest]++;
  }
}

// PLAN: vector math
KERNEL(map_single_loop) {
  for (Element *x = a[0], *y = b[0]; x != a[0] + m; x++, y++)
    *y = expf(*x) + sinf(*x * 30);
}

// LLVM vectorizes this by itself.
AS_WRITTEN(scale_single_loop) {
  for (int i = 0; i < m; i++)
    b[0][i] = 2 * a[0][i];
}

// Each iteration starts from the previous one's result.
AS_WRITTEN(continue_iteration) {
  for (int i = 1; i < m; i++) {
    Element x = b[0][i - 1];
    for (int count = 0; count < n && x * x < 4; count++)
      x = x * x + 0.25f;
    b[0][i] = x;
  }
}
