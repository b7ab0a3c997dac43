// A general product that the compiler inlines and folds for 3 x 3 blocks. It
// must not get slower.
#include "harness.h"

static inline void multiply(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

KERNEL void rotate(int count, const int *which, const float *turn,
                   const float *in, float *out) {
  for (int at = 0; at < count; at++)
    multiply(3, turn, in + 9 * at, out + 9 * which[at]);
}

int main(void) {
  int count = extent(300, 10003), n = extent(5, 9);
  float *turn = floats(9), *in = floats(9 * count), *out = floats(9 * count);
  int *which = ints(count, count);
  float *a = floats(n * n), *b = floats(n * n), *c = floats(n * n);
  multiply(n, a, b, c);
  while (timing())
    rotate(count, which, turn, in, out);
}
