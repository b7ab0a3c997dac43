// Arrays behind two levels of pointers.
// RUN: %compare %s -O3 -march=native
#include "harness.h"
#include <vector>

enum { PLANES = 4, ROWS = WIDTH / PLANES };

struct Cube {
  explicit Cube(Row *from) {
    for (int z = 0; z < PLANES; z++) {
      planes.emplace_back();
      for (int y = 0; y < ROWS; y++)
        planes[z].push_back(from[shuffled[z * ROWS + y]]);
    }
  }
  std::vector<std::vector<Element *>> planes;
};

KERNEL(three_levels) {
  Cube from(a), to(c);
#pragma tile sizes(2, 4, 16)
  for (int z = 1; z < PLANES; z++)
    for (int y = 1; y < m / 4; y++)
      for (int x = 1; x < n; x++)
        to.planes[z][y][x] =
            from.planes[z - 1][y][x] +
            from.planes[z][y - 1][x] * from.planes[z][y][x - 1];
}

KERNEL(batched_product) {
  Cube left(a), out(c);
#pragma tile
  for (int z = 0; z < PLANES; z++)
    for (int i = 0; i < m / 4; i++)
      for (int j = 0; j < n; j++) {
        Element sum = 0;
        for (int k = 0; k < p; k++)
          sum += left.planes[z][i][k] * b[k][j];
        out.planes[z][i][j] = sum;
      }
}

KERNEL(unused_tables_are_not_read) {
  Cube to(c);
  Element **planes[] = {to.planes[0].data(), nullptr, to.planes[2].data()};
#pragma tessera loop(y, x) tile sizes(4, 16)
  for (int z = 0; z < 3; z++)
    if (z != 1)
      for (int y = 0; y < m / 4; y++)
        for (int x = 0; x < n; x++)
          planes[z][y][x] += a[y][x];
}

KERNEL(table_with_two_subscripts) {
  Element *rows[PLANES][ROWS];
  for (int i = 0; i < WIDTH; i++)
    rows[i / ROWS][i % ROWS] = c[shuffled[i]];
#pragma tile sizes(2, 4, 16)
  for (int z = 0; z < PLANES; z++)
    for (int y = 0; y < m / 4; y++)
      for (int x = 0; x < n; x++)
        rows[z][y][x] += a[y][x] * z;
}
