// A separable box blur on bytes, through a temporary image.
#include "harness.h"

KERNEL void blur(int h, int w, int radius, const uint8_t *in, uint16_t *rows,
                 uint8_t *out) {
  int side = 2 * radius + 1;
  for (int y = 0; y < h; y++)
    for (int x = radius; x < w - radius; x++) {
      unsigned total = 0;
      for (int d = -radius; d <= radius; d++)
        total += in[y * w + x + d];
      rows[y * w + x] = total;
    }
  for (int y = radius; y < h - radius; y++)
    for (int x = radius; x < w - radius; x++) {
      unsigned total = 0;
      for (int d = -radius; d <= radius; d++)
        total += rows[(y + d) * w + x];
      out[y * w + x] = total * (65536 / (side * side)) >> 16;
    }
}

int main(void) {
  int h = extent(60, 2160), w = extent(90, 3840), radius = extent(2, 4);
  void *in = bytes(h * w), *rows = bytes(2 * h * w), *out = bytes(h * w);
  while (timing())
    blur(h, w, radius, in, rows, out);
}
