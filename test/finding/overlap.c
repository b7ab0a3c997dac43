// Operands that overlap as ranges of addresses, but share no element.
// RUN: %compare %s -O3 -march=native -fpolly
#include "harness.h"

__attribute__((noinline)) static void
subtract_product(int m, int n, int p, int stride, const Element *left,
                 const Element *top, Element *corner) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        corner[i * stride + j] -= left[i * stride + k] * top[k * stride + j];
}

// The blocks share one column at the sizes with `p` below 60.
KERNEL(blocks_of_one_matrix) {
  volatile int stride = WIDTH;
  int rank = p / 4, first_column = p < 60 && rank ? rank - 1 : rank;
  subtract_product(m, n, rank, stride, &c[rank][0], &c[0][first_column],
                   &c[rank][first_column]);
}

__attribute__((noinline)) static void eliminate_column(int m, int n, int k,
                                                       Element **rows) {
#pragma tile sizes(8, 32)
  for (int i = k + 1; i < m; i++)
    for (int j = k + 1; j < n; j++)
      rows[i][j] -= rows[i][k] / rows[k][k] * rows[k][j];
}

KERNEL(pivot_in_a_written_table) {
  Element *rows[WIDTH];
  for (int i = 0; i < WIDTH; i++)
    rows[i] = c[m < 90 ? shuffled[i] / 2 : shuffled[i]];
  eliminate_column(m, n, p / 8, rows);
}

__attribute__((noinline)) static void reflect(int m, int n, int k,
                                              Element **rows) {
  for (int j = k + 1; j < n; j++) {
    Element sum = 0;
    for (int i = k; i < m; i++)
      sum += rows[i][k] * rows[i][j];
    sum = -sum / rows[k][k];
    for (int i = k; i < m; i++)
      rows[i][j] += sum * rows[i][k];
  }
}

KERNEL(pivot_in_a_written_row) {
  Element *rows[WIDTH];
  for (int i = 0; i < WIDTH; i++)
    rows[i] = c[m < 90 ? shuffled[i] / 2 : shuffled[i]];
  reflect(m, n, p / 8, rows);
}
