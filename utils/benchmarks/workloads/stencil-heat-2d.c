// Explicit heat diffusion: compute into a second grid, then copy back.
#include "harness.h"

KERNEL void diffuse(int steps, int h, int w, double rate, double *u,
                    double *next) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        next[y * w + x] =
            u[y * w + x] +
            rate * (u[(y - 1) * w + x] + u[(y + 1) * w + x] + u[y * w + x - 1] +
                    u[y * w + x + 1] - 4 * u[y * w + x]);
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        u[y * w + x] = next[y * w + x];
  }
}

int main(void) {
  int steps = extent(20, 60), h = extent(50, 2501), w = extent(70, 2603);
  double *u = doubles(h * w), *next = doubles(h * w);
  while (timing())
    diffuse(steps, h, w, 0.2, u, next);
}
