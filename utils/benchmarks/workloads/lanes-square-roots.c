// A pointwise wave speed and time step limit. sqrt may set errno, so Clang
// keeps it scalar.
#include "harness.h"
#include <math.h>

KERNEL void compute_limits(int height, int width, int stride,
                           const double *depth, const double *discharge,
                           double *speed, double *limit) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int cell = y * stride + x;
      double thickness = 2 + depth[cell];
      speed[cell] = sqrt(9.81 * thickness) + fabs(discharge[cell] / thickness);
      limit[cell] = 0.45 / speed[cell];
    }
}

int main(void) {
  int height = extent(31, 401), width = extent(45, 503),
      step_count = extent(2, 200);
  int stride = width + 4;
  double *depth = doubles(height * stride),
         *discharge = doubles(height * stride);
  double *speed = doubles(height * stride), *limit = doubles(height * stride);
  while (timing())
    for (int step = 0; step < step_count; step++)
      compute_limits(height, width, stride, depth, discharge, speed, limit);
}
