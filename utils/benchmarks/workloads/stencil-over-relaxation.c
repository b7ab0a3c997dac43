// In-place successive over-relaxation: every loop carries a dependence.
#include "harness.h"

KERNEL void relax(int sweeps, int h, int w, double omega, double g[h][w]) {
  for (int s = 0; s < sweeps; s++)
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        g[y][x] = 0.25 * omega *
                      (g[y - 1][x] + g[y + 1][x] + g[y][x - 1] + g[y][x + 1]) +
                  (1 - omega) * g[y][x];
}

int main(void) {
  int sweeps = extent(12, 50), h = extent(52, 1501), w = extent(61, 1403);
  void *g = doubles(h * w);
  while (timing())
    relax(sweeps, h, w, 1.25, g);
}
