// A flat index that a condition selects, or that a table holds.
// RUN: %compare %s -O3 -march=native -fpolly
// RUN: %compare %s -O2 -march=native -fpolly -DELEMENT=float -fpolly-parallel
#include "harness.h"

// PLAN: peeled boundary iterations
KERNEL(clamped_flat_indices) {
  const Element *in = *a;
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      int center = y * n + x;
      int left = x == 0 ? center : center - 1;
      int right = x == n - 1 ? center : center + 1;
      int up = center, down = center;
      if (y > 0)
        up -= n;
      if (y + 1 < m)
        down += n;
      (*c)[center] = in[left] + in[right] + 2 * (in[up] + in[down]);
    }
}

KERNEL(selected_pointers) {
#pragma tile sizes(8, 32)
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      const Element *center = *a + y * n + x;
      const Element *left = x ? center - 1 : center + n - 1;
      const Element *up = y ? center - n : center;
      c[y][x] = (*left - *center) * (4 + *up);
    }
}

// PLAN: vectorized
KERNEL(upwind) {
  const Element *tracer = *b;
  for (int y = 0; y < m; y++)
    for (int x = 2; x < n - 1; x++) {
      int face = y * n + x, near = face, far = face + 1;
      if (a[y][x] > 0)
        near = face - 1, far = face - 2;
      c[y][x] = a[y][x] * (tracer[near] - tracer[far]) / (4 + tracer[near]);
    }
}

// PLAN: vectorized
KERNEL(comparison_as_offset) {
  for (int y = 0; y < m; y++)
    for (int x = 1; x < n; x++)
      c[y][x] = a[y][x] * (*b)[y * n + x - (a[y][x] > 0)];
}

KERNEL(unselected_index_is_out_of_range) {
  volatile long opaque_distance = 1L << 38;
  long distance = opaque_distance;
#pragma tile sizes(8, 16)
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++)
      c[y][x] = (*b)[y * WIDTH + x - (a[y][x] > 1e30 ? distance : 0)];
}

static int west[WIDTH], north[WIDTH];

__attribute__((noinline)) static void fill_tables(void) {
  for (int index = 0; index < WIDTH; index++)
    west[index] = index % 40 ? index - 1 : shuffled[index],
    north[index] = index ? index - 1 : 0;
}

// PLAN: vectorized
KERNEL(tables) {
  fill_tables();
  const Element *image = *a;
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      Element center = image[y * n + x];
      c[y][x] = (image[north[y] * n + x] - center) /
                (4 + image[y * n + west[x]] * image[y * n + west[x]]);
    }
}
