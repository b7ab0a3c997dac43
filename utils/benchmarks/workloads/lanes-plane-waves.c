// A direct sum of plane waves at scattered points: each term calls sinf and
// cosf.
#include "harness.h"
#include <math.h>

KERNEL void sum_waves(int point_count, int wave_count, const float (*points)[2],
                      const float (*waves)[3], float *real, float *imaginary) {
  for (int p = 0; p < point_count; p++) {
    float real_sum = 0, imaginary_sum = 0;
    for (int w = 0; w < wave_count; w++) {
      float phase =
          20 * (waves[w][0] * points[p][0] + waves[w][1] * points[p][1]);
      real_sum += waves[w][2] * cosf(phase);
      imaginary_sum += waves[w][2] * sinf(phase);
    }
    real[p] = real_sum;
    imaginary[p] = imaginary_sum;
  }
}

int main(void) {
  int point_count = extent(53, 9001), wave_count = extent(41, 1009);
  void *points = floats(2 * point_count), *waves = floats(3 * wave_count);
  float *real = floats(point_count), *imaginary = floats(point_count);
  while (timing())
    sum_waves(point_count, wave_count, points, waves, real, imaginary);
}
