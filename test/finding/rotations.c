// Buffers that take turns are rows of one array, picked by the step.
// RUN: %compare %s -O3 -march=native -fpolly-dump=model | FileCheck %s
#include "harness.h"

// CHECK: writes u {{.*}} -> [o0, 1 + i1, 1 + i2] : (i0 + o0) mod 2 = 0
KERNEL(swapped) {
  Row *u = a, *next = b;
#pragma tessera unrolling factor(2)
  for (int t = 0; t < p; t++) {
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        next[y][x] = (u[y - 1][x] + u[y + 1][x] + u[y][x - 1]) / 3;
    Row *old = u;
    u = next;
    next = old;
  }
  record(u == a);
  record(next == a);
}

KERNEL(three_in_turn) {
  Element *before = *a, *now = *b, *next = *c;
#pragma tessera loop(x) reverse
  for (int t = 0; t < p; t++) {
    for (int x = 1; x < m * n - 1; x++)
      next[x] = (now[x - 1] + now[x + 1]) / 2 - before[x];
    Element *old = before;
    before = now;
    now = next;
    next = old;
  }
  record(now - *a);
}

KERNEL(by_parity) {
#pragma tessera loop(y, x) tile sizes(8, 16)
  for (int t = 0; t < p; t++) {
    Row *from = t % 2 == 0 ? a : b;
    Row *to = t & 1 ? a : b;
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1]) / 3;
  }
}

AS_WRITTEN(steps_keep_their_order) {
  Element *u = *a, *next = *b;
// expected-warning@+1 {{'interchange' was not applied: 'u[x + 1]' on line}}
#pragma tessera interchange
  for (int t = 0; t < p; t++) {
    for (int x = 0; x < n; x++)
      next[x] = u[x + 1] / 2;
    Element *old = u;
    u = next;
    next = old;
  }
}

KERNEL(tables_of_rows) {
  Element *first[WIDTH], *second[WIDTH];
  for (int y = 0; y < WIDTH; y++) {
    first[y] = a[shuffled[y]];
    second[y] = b[y];
  }
  Element **u = first, **next = second;
#pragma tile
  for (int t = 0; t < p; t++) {
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < n - 1; x++)
        next[y][x] = (u[y - 1][x] + u[y + 1][x] + u[y][x - 1]) / 3;
    Element **old = u;
    u = next;
    next = old;
  }
}

struct Grids {
  int height, width;
  Element *u, *next;
};
__attribute__((noinline)) void relax(struct Grids *g, int steps) {
#pragma tile
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < g->height - 1; y++)
      for (int x = 1; x < g->width - 1; x++)
        g->next[y * g->width + x] =
            (g->u[(y - 1) * g->width + x] + g->u[y * g->width + x + 1]) / 2;
    Element *old = g->u;
    g->u = g->next;
    g->next = old;
  }
}
KERNEL(members) {
  struct Grids g = {m, n, *a, *b};
  // Without steps, the source never looks at the struct.
  relax(p ? &g : 0, p);
  record(g.u == *a);
}
