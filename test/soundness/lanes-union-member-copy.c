// A copy of a union's member may alias the other members.
// RUN: %same-output %s -O2 -march=native
#include <stdio.h>
struct Reals {
  float x, y, z, w;
};
struct Bits {
  int x, y, z, w;
};
union Cell {
  struct Reals reals;
  struct Bits bits;
};
__attribute__((noinline)) void
copy_cells(union Cell *next, union Cell *previous, struct Reals *input,
           struct Bits *output, float *result, int n, int limit) {
  for (int i = 0; i < n; i++) {
    output[i] = previous[i].bits;
    next[i].reals = input[i];
    float t = i + 1;
    while (t < limit)
      t = t * 1.5f + 1;
    result[i] = t;
  }
}
union Cell cells[101];
struct Reals input[100];
struct Bits output[100];
float result[100];
volatile int count = 100, limit = 9;
int main(void) {
  for (int i = 0; i < 100; i++)
    input[i] = (struct Reals){i, 1, 2, 3};
  copy_cells(cells + 1, cells, input, output, result, count, limit);
  printf("%x %x\n", output[5].x, output[5].y);
}
