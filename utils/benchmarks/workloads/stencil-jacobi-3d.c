// A seven-point relaxation whose two grids alternate by time-step parity.
#include "harness.h"

KERNEL void relax(int steps, int d, int h, int w, float u[2][d][h][w]) {
  for (int t = 0; t < steps; t++)
    for (int z = 1; z < d - 1; z++)
      for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++)
          u[(t + 1) % 2][z][y][x] =
              0.4f * u[t % 2][z][y][x] +
              0.1f * (u[t % 2][z - 1][y][x] + u[t % 2][z + 1][y][x] +
                      u[t % 2][z][y - 1][x] + u[t % 2][z][y + 1][x] +
                      u[t % 2][z][y][x - 1] + u[t % 2][z][y][x + 1]);
}

int main(void) {
  int steps = extent(10, 40), d = extent(14, 251), h = extent(17, 263),
      w = extent(37, 275);
  void *u = floats(2 * d * h * w);
  while (timing())
    relax(steps, d, h, w, u);
}
