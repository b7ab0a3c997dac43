// A radix-2 transform of each column of a complex matrix, one column at a time
// in a scratch vector. The output is in bit-reversed order.
#include "harness.h"
#include <math.h>

typedef struct {
  double real, imaginary;
} Complex;

KERNEL void transform_columns(int length, int width, const Complex *roots,
                              Complex *scratch, Complex *matrix) {
  for (int x = 0; x < width; x++) {
    for (int y = 0; y < length; y++)
      scratch[y] = matrix[y * width + x];
    for (int half = length / 2; half >= 1; half /= 2)
      for (int first = 0; first < length; first += 2 * half)
        for (int k = 0; k < half; k++) {
          Complex a = scratch[first + k], b = scratch[first + k + half],
                  root = roots[half + k];
          double real = a.real - b.real, imaginary = a.imaginary - b.imaginary;
          scratch[first + k] =
              (Complex){a.real + b.real, a.imaginary + b.imaginary};
          scratch[first + k + half] =
              (Complex){real * root.real - imaginary * root.imaginary,
                        real * root.imaginary + imaginary * root.real};
        }
    for (int y = 0; y < length; y++)
      matrix[y * width + x] = scratch[y];
  }
}

int main(void) {
  int length = 1 << extent(4, 8), width = extent(45, 20011),
      step_count = extent(1, 4);
  Complex *roots = (Complex *)doubles(2 * length),
          *scratch = (Complex *)doubles(2 * length);
  Complex *matrix = (Complex *)doubles(2 * length * width);
  for (int half = 1; half < length; half *= 2)
    for (int k = 0; k < half; k++)
      roots[half + k] = (Complex){cos(M_PI * k / half), -sin(M_PI * k / half)};
  while (timing())
    for (int step = 0; step < step_count; step++)
      transform_columns(length, width, roots, scratch, matrix);
}
