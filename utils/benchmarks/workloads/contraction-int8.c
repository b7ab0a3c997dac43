// A quantized product: unsigned by signed bytes into 32-bit sums.
#include "harness.h"

KERNEL void multiply(int m, int n, int p, const uint8_t *a, const int8_t *b,
                     int32_t *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      int32_t sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  int m = extent(50, 1001), n = extent(70, 1110), p = extent(66, 1030);
  void *a = bytes(m * p), *b = bytes(p * n);
  int *c = ints(m * n, 9);
  while (timing())
    multiply(m, n, p, a, b, c);
}
