// `output` and `input` are disjoint only within one block.
// RUN: %same-output %s -O2
#include <stdio.h>
static inline void run_block(int block, int size, int n, int ld,
                             int *restrict output, const int *restrict input) {
  for (int thread = 0; thread < size; thread++) {
    int t = block * size + thread;
    int i = t / n, j = t % n;
    output[i * ld + j] = input[i * ld + j] + i + 1;
  }
}
__attribute__((noinline)) void launch(int blocks, int size, int n, int ld,
                                      int *output, const int *input) {
  for (int block = 0; block < blocks; block++)
    run_block(block, size, n, ld, output, input);
}
int a[4096];
int main(void) {
  volatile int size = 4;
  // Each block reads the 4 elements that the previous block wrote, and writes the next 4.
  launch(16 * 128 / size, size, 128, 160, a + size, a);
  printf("%d\n", a[100]);
}
