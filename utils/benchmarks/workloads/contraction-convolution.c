// A direct 2-D convolution, channels first, with a run-time window.
#include "harness.h"

KERNEL void convolve(int outputs, int inputs, int h, int w, int window,
                     const float *image, const float *filter, float *result) {
  int in_h = h + window - 1, in_w = w + window - 1;
  for (int o = 0; o < outputs; o++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
        float sum = 0;
        for (int c = 0; c < inputs; c++)
          for (int dy = 0; dy < window; dy++)
            for (int dx = 0; dx < window; dx++)
              sum += image[(c * in_h + y + dy) * in_w + x + dx] *
                     filter[((o * inputs + c) * window + dy) * window + dx];
        result[(o * h + y) * w + x] = sum;
      }
}

int main(void) {
  int outputs = extent(12, 96), inputs = extent(6, 64), h = extent(14, 75),
      w = extent(19, 110), window = extent(3, 3);
  float *image = floats(inputs * (h + window - 1) * (w + window - 1));
  float *filter = floats(outputs * inputs * window * window),
        *result = floats(outputs * h * w);
  while (timing())
    convolve(outputs, inputs, h, w, window, image, filter, result);
}
