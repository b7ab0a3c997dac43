// Independent pixels, each with an inner loop whose trip count depends on data.
#include "harness.h"

KERNEL void render(int width, int height, int max_iterations, int *counts) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float c_real = -2 + 3.0f * x / width,
            c_imaginary = -1 + 2.0f * y / height;
      float real = 0, imaginary = 0;
      int count = 0;
      while (count < max_iterations &&
             real * real + imaginary * imaginary <= 4) {
        float next_real = real * real - imaginary * imaginary + c_real;
        imaginary = 2 * real * imaginary + c_imaginary;
        real = next_real;
        count++;
      }
      counts[y * width + x] = count;
    }
}

int main(void) {
  int width = extent(60, 1100), height = extent(40, 700);
  int *counts = ints(width * height, 1);
  while (timing())
    render(width, height, 256, counts);
}
