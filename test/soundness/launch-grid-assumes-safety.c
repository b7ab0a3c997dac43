// Only the threads of one block are independent, and a decoded row spans several.
// RUN: %same-output %s -O2 -march=native
#include <stdio.h>
__attribute__((noinline)) void scan(int blocks, int size, int n, int ld, int *a,
                                    const int *w) {
  for (int b = 0; b < blocks; b++)
#pragma clang loop vectorize(assume_safety)
    for (int thread = 0; thread < size; thread++) {
      int t = b * size + thread;
      int i = t / n, j = t % n;
      a[i * ld + j + size] = a[i * ld + j] + w[i];
    }
}
int a[4096], w[64];
int main(void) {
  for (int i = 0; i < 64; i++)
    w[i] = i + 1;
  volatile int s = 4;
  scan(16 * 128 / s, s, 128, 160, a, w);
  unsigned h = 0;
  for (int i = 0; i < 4096; i++)
    h = h * 31 + a[i];
  printf("%d %u\n", a[100], h);
}
