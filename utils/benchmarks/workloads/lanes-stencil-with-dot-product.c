// A variable-coefficient operator that also accumulates one dot product, as in
// conjugate gradients.
#include "harness.h"

KERNEL double apply_operator(int height, int width, const double *x_coupling,
                             const double *y_coupling, const double *input,
                             double *output) {
  double energy = 0;
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++) {
      int cell = y * width + x;
      double left = x_coupling[cell], right = x_coupling[cell + 1];
      double up = y_coupling[cell], down = y_coupling[cell + width];
      output[cell] = (1 + left + right + up + down) * input[cell] -
                     left * input[cell - 1] - right * input[cell + 1] -
                     up * input[cell - width] - down * input[cell + width];
      energy += output[cell] * input[cell];
    }
  return energy;
}

int main(void) {
  int height = extent(31, 401), width = extent(45, 503),
      step_count = extent(2, 400);
  double *x_coupling = doubles(height * width),
         *y_coupling = doubles(height * width);
  double *input = doubles(height * width), *output = doubles(height * width);
  double *energies = doubles(step_count);
  while (timing())
    for (int step = 0; step < step_count; step++)
      energies[step] =
          apply_operator(height, width, x_coupling, y_coupling, input, output);
}
