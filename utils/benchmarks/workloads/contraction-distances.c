// Squared distances between two point sets: a contraction that is no product.
#include "harness.h"

KERNEL void distances(int points, int centres, int dims, const float *p,
                      const float *c, float *out) {
  for (int i = 0; i < points; i++)
    for (int j = 0; j < centres; j++) {
      float total = 0;
      for (int d = 0; d < dims; d++) {
        float gap = p[i * dims + d] - c[j * dims + d];
        total += gap * gap;
      }
      out[i * centres + j] = total;
    }
}

int main(void) {
  int points = extent(90, 5003), centres = extent(35, 810),
      dims = extent(27, 100);
  float *p = floats(points * dims), *c = floats(centres * dims),
        *out = floats(points * centres);
  while (timing())
    distances(points, centres, dims, p, c, out);
}
