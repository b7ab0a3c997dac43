// Products of narrow operands A and B into sums of type C, in the layouts that
// people use. Prints a hash of each result.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 4 / sizeof(B) };

#define PRODUCT(name)                                                          \
  __attribute__((noinline)) void name(int m, int n, int p, const A *a,         \
                                      const B *b, C *c)

PRODUCT(flat) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += (C)a[i * p + k] * (C)b[k * n + j];
}

PRODUCT(zeroed) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      C sum = 0;
      for (int k = 0; k < p; k++)
        sum += (C)a[i * p + k] * (C)b[j * p + k];
      c[i * n + j] = sum;
    }
}

// Here `b` is in the layout that the instructions read.
PRODUCT(grouped) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p / GROUP; k++)
        for (int r = 0; r < GROUP; r++)
          c[i * n + j] +=
              (C)a[i * p + GROUP * k + r] * (C)b[(k * n + j) * GROUP + r];
}

PRODUCT(divided) {
  const B(*groups)[n][GROUP] = (const B(*)[n][GROUP])b;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += (C)a[i * p + k] * (C)groups[k / GROUP][j][k % GROUP];
}

int current_product;
static uint32_t state = 1;

static int next(void) {
  state = state * 1664525 + 1013904223;
  return state >> 16;
}

// Half of the integers are extreme, where an instruction could saturate. Small
// whole numbers give a real sum the same bits in any order.
static int operand(int bytes) {
  if ((C)0.5 != 0)
    return next() % 17 - 8;
  int top = 1 << (8 * bytes - 1);
  int extremes[] = {top, top - 1, -1, top};
  return next() % 2 ? next() : extremes[next() % 4];
}

int main(void) {
  static const int sizes[][3] = {{0, 5, 5},    {1, 1, 1},    {5, 7, 3},
                                 {32, 32, 64}, {33, 47, 65}, {70, 130, 203},
                                 {9, 40, 2100}};
  void (*const products[])(int, int, int, const A *, const B *,
                           C *) = {flat, zeroed, grouped, divided};
  for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
    int m = sizes[size][0], n = sizes[size][1], p = sizes[size][2];
    A *a = malloc(m * p * sizeof *a);
    B *b = malloc((p + GROUP) * n * sizeof *b);
    C *c = malloc(m * n * sizeof *c);
    for (int i = 0; i < m * p; i++)
      a[i] = (A)operand(sizeof *a);
    for (int i = 0; i < (p + GROUP) * n; i++)
      b[i] = (B)operand(sizeof *b);
    for (int which = 0; which < 4; which++) {
      for (int i = 0; i < m * n; i++)
        c[i] = next() % 100;
      current_product = which;
      products[which](m, n, p, a, b, c);
      uint64_t hash = 0;
      for (int i = 0; i < m * n; i++)
        hash = (hash ^ (int32_t)c[i]) * 0x100000001b3;
      printf("product %d, %d x %d x %d: %lx\n", which, m, n, p, hash);
    }
    free(a);
    free(b);
    free(c);
  }
}
