// An element-wise update that plain -O3 already does well: it must not get
// slower.
#include "harness.h"

KERNEL void scale_add(int h, int w, float scale, const float *a,
                      const float *column_bias, float *out) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] += scale * a[y * w + x] + column_bias[x];
}

int main(void) {
  int h = extent(40, 3001), w = extent(100, 4003);
  float *a = floats(h * w), *bias = floats(w), *out = floats(h * w);
  while (timing())
    scale_add(h, w, 0.75f, a, bias, out);
}
