// A forward and backward recursive filter, applied to each row and column by
// one strided helper.
#include "harness.h"
#include <stddef.h>

void filter_line(float *sample, int length, ptrdiff_t stride,
                 const double *taps) {
  double history[3] = {0, 0, 0};
  for (int direction = 0; direction < 2; direction++) {
    for (int i = 0; i < length; i++) {
      double value = taps[0] * *sample;
      for (int k = 0; k < 3; k++)
        value += taps[k + 1] * history[k];
      *sample = value;
      for (int k = 2; k > 0; k--)
        history[k] = history[k - 1];
      history[0] = value;
      if (i < length - 1)
        sample += direction == 0 ? stride : -stride;
    }
  }
}

KERNEL void filter_image(int height, int width, const double *taps,
                         float *image) {
  for (int y = 0; y < height; y++)
    filter_line(image + y * width, width, 1, taps);
  for (int x = 0; x < width; x++)
    filter_line(image + x, height, width, taps);
}

int main(void) {
  int height = extent(31, 2161), width = extent(45, 3001);
  double *taps = doubles(4);
  for (int k = 0; k < 4; k++)
    taps[k] = 0.25 + taps[k] / 64;
  float *image = floats(height * width);
  while (timing())
    filter_image(height, width, taps, image);
}
