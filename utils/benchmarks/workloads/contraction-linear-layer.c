// A dense layer: weights stored transposed, leading dimensions, bias and ReLU.
#include "harness.h"

KERNEL void linear(size_t rows, size_t outputs, size_t inputs, const float *x,
                   size_t x_stride, const float *w, const float *bias,
                   float *y) {
  for (size_t r = 0; r < rows; r++) {
    const float *row = x + r * x_stride;
    for (size_t o = 0; o < outputs; o++) {
      float value = bias[o];
      for (size_t i = 0; i < inputs; i++)
        value += row[i] * w[o * inputs + i];
      y[r * outputs + o] = value > 0 ? value : 0;
    }
  }
}

int main(void) {
  size_t rows = extent(30, 500), outputs = extent(72, 1500),
         inputs = extent(60, 770);
  float *x = floats(rows * (inputs + 5)), *w = floats(outputs * inputs);
  float *bias = floats(outputs), *y = floats(rows * outputs);
  while (timing())
    linear(rows, outputs, inputs, x, inputs + 5, w, bias, y);
}
