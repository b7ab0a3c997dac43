// Softmax over rows: a floating-point maximum, a call of expf, and an ordered
// sum.
#include "harness.h"
#include <math.h>

KERNEL void compute_softmax(int rows, int columns, const float *logits,
                            float *probabilities) {
  for (int i = 0; i < rows; i++) {
    const float *input = logits + i * columns;
    float *output = probabilities + i * columns;
    float maximum = -INFINITY, sum = 0;
    for (int j = 0; j < columns; j++)
      if (input[j] > maximum)
        maximum = input[j];
    for (int j = 0; j < columns; j++) {
      output[j] = expf(input[j] - maximum);
      sum += output[j];
    }
    for (int j = 0; j < columns; j++)
      output[j] /= sum;
  }
}

int main(void) {
  int rows = extent(30, 3000), columns = extent(70, 2100);
  float *logits = floats(rows * columns),
        *probabilities = floats(rows * columns);
  while (timing())
    compute_softmax(rows, columns, logits, probabilities);
}
