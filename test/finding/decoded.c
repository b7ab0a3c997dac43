// A flat loop becomes one loop for each digit of its index.
// RUN: %compare %s -O3 -march=native -fpolly
// RUN: env OMP_NUM_THREADS=3 %compare %s -fpolly -fpolly-parallel
#include "harness.h"
#include <stddef.h>

#define DOT(i, j)                                                              \
  for (int k = 0; k < p; k++)                                                  \
  c[i][j] += a[i][k] * b[k][j]

// PLAN: decoded 't' into 2 loops, cache blocks
KERNEL(quotient_and_remainder) {
  for (int t = 0; t < m * n; t++)
    DOT(t / n, t % n);
}

// PLAN: decoded 't' into 3 loops, cache blocks
KERNEL(single_loop) {
  for (size_t t = 0; t < (size_t)m * n * p; t++) {
    int k = t % p, j = t / p % n, i = t / p / n;
    c[i][j] += a[i][k] * b[k][j];
  }
}

// PLAN: decoded 't' into 3 loops
KERNEL(subtracted_digits) {
  for (int t = 0; t < m * n * p; t++) {
    int i = t / (n * p);
    int j = (t - i * n * p) / p;
    int k = t - (i * n + j) * p;
    c[i][j] += a[i][k] * b[k][j];
  }
}

// The original loop runs the last row, and leaves the counter's final value.
KERNEL(ends_in_mid_row) {
  int t;
  for (t = 0; t < m * n - n / 2; t++)
    DOT(t / n, t % n);
  record(t);
}

KERNEL(inclusive_bound_and_offset) {
  for (int t = 1; t <= m * n; t++)
    DOT((t - 1) / n, (t - 1) % n);
}

KERNEL(constant_divisor) {
  for (unsigned t = 0; t < m * 64u; t++)
    DOT(t >> 6, t & 63);
}

// PLAN: decoded 't' into 2 loops, decoded 'term' into 2 loops
KERNEL(flat_reduction) {
  int half = p / 2;
  for (int t = 0; t < m * n; t++) {
    Element sum = 0;
    for (int term = 0; term < 2 * half; term++)
      sum += a[t / n][term] * b[term % half][t % n];
    c[t / n][t % n] = sum;
  }
}

// PLAN: decoded 't' into 2 loops, cache blocks
KERNEL(inside_plain_loop) {
  for (int k = 0; k < p; k++) {
    int t;
    for (t = 0; t < m * n; t++)
      c[t / n][t % n] += a[t / n][k] * b[k][t % n];
  }
}

// PLAN: decoded 't' into 3 loops, cache blocks
KERNEL(carries) {
  int i = 0, j = 0, k = 0;
  for (int t = 0; t < m * n * p; t++) {
    c[i][j] += a[i][k] * b[k][j];
    if (++k == p) {
      k = 0;
      if (++j == n) {
        j = 0;
        ++i;
      }
    }
  }
  record(i);
  record(j);
  record(k);
}

KERNEL(carry_ends_the_loop) {
  int i = 1, j = 2;
  while (i < m) {
    DOT(i, j);
    if (j >= n - 1)
      j = 2, i++;
    else
      j++;
  }
  record(i);
  record(j);
}

// PLAN: decoded 't' into 2 loops, cache blocks
KERNEL(modular_carry_and_row_pointers) {
  Element *input = *a;
  int j = 0, offset = 0;
  for (int t = 0; t < m * n; t++) {
    for (int k = 0; k < p; k++)
      ((Element *)c)[offset + j] += input[k] * b[k][j];
    j = (j + 1) % n;
    if (j == 0) {
      input += WIDTH;
      offset += WIDTH;
    }
  }
  record(input - *a);
  record(offset);
}

static void multiply_thread(int block, int block_size, int thread, int count,
                            int n, int p, Row *a, Row *b, Row *c) {
  int index = block * block_size + thread;
  if (index >= count)
    return;
  DOT(index / n, index % n);
}

// PLAN: decoded a flat index into 2 loops, cache blocks
KERNEL(launch_grid) {
  int block;
  for (block = 0; block < (m * n + 255) / 256; block++)
    for (int thread = 0; thread < 256; thread++)
      multiply_thread(block, 256, thread, m * n, n, p, a, b, c);
  record(block);
}

__attribute__((noinline)) static int hide_value(int value) { return value; }

// The guard tests that one stride divides the other.
// PLAN: decoded 't' into 3 loops, cache blocks
KERNEL(opaque_strides) {
  int plane = hide_value(n * p), count = hide_value(m * n * p);
  for (int t = 0; t < count; t++) {
    int i = t / plane, j = t % plane / p, k = t % plane % p;
    c[i][j] += a[i][k] * b[k][j];
  }
}

// The two digits of a hash function's counter are no subscripts.
AS_WRITTEN(no_subscripts) {
  for (int t = 0; t < m; t++)
    c[0][t] = t / 16 + t % 16;
}

// A store may change the divisor.
AS_WRITTEN(overwritten_divisor) {
  int *divisors = shuffled, saved = divisors[5];
  divisors[5] = 9;
  for (int t = 0; t < m; t++) {
    c[t / divisors[5]][t % divisors[5]] += 1;
    divisors[5] = t % 7 + 1;
  }
  divisors[5] = saved;
}
