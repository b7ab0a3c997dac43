// Flat loops behave as with Clang for any range and any divisor.
// RUN: %tessera -O3 -march=native -fpolly -Rpass=tessera -Xclang -verify %s \
// RUN:   -o %t
// RUN: %clang -O3 -march=native %s -o %t.ref
// RUN: %t > %t.out && %t.ref | diff - %t.out
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
enum { SIZE = 1 << 12 };
static unsigned long data[SIZE], other[SIZE];

// The sum depends on the order of the iterations.
NOINLINE unsigned long hash_range(int begin, int end, int n, int p) {
  unsigned long hash = 0;
  // expected-remark@+1 {{decoded 't' into 3 loops}}
  for (int t = begin; t < end; t++)
    if (n && p)
      hash = hash * 31 + t / p / n * 10000ul + t / p % n * 100ul + t % p + t;
  return hash;
}

NOINLINE unsigned long hash_wrapping(unsigned begin, unsigned end, unsigned n,
                                     unsigned p) {
  unsigned long hash = 0;
  // expected-remark@+1 {{decoded 't' into 3 loops}}
  for (unsigned t = begin; t != end; t++)
    hash = hash * 31 + t / (n * p) * 10000 + t / p % n * 100 + t % p;
  return hash;
}

NOINLINE unsigned long hash_strides(long count, long plane, long row) {
  unsigned long hash = 0;
  // expected-remark@+1 {{decoded 't' into 3 loops}}
  for (long t = 0; t < count; t++)
    hash = hash * 31 + t / plane * 10000 + t % plane / row * 100 + plane;
  return hash;
}

NOINLINE unsigned long hash_carries(int count, int i, int j, int first, int n) {
  unsigned long hash = 0;
  // expected-remark@+1 {{decoded 't' into 2 loops}}
  for (int t = 0; t < count; t++) {
    hash = hash * 31 + data[100 + j] + i;
    if (++j == n) {
      j = first;
      i++;
    }
  }
  return hash + i * 1000 + j;
}

// The divisor is loaded only if the loop has an iteration.
NOINLINE void add_rows(int count, const int *n) {
  // expected-remark@+1 {{decoded 't' into 2 loops}}
  for (int t = 0; t < count; t++)
    data[t] += other[t / *n] * other[t % *n];
}

// Here it may not be loaded at all.
NOINLINE void add_marked(int count, const int *n, const char *marks) {
  for (int t = 0; t < count; t++)
    if (marks[t])
      data[t] += other[t / *n];
}

// The original loop resumes with the buffers that the clone has rotated.
NOINLINE unsigned long rotate(int steps, int m, int n, unsigned long *from,
                              unsigned long *to) {
  // expected-remark@+1 {{decoded 't' into 2 loops, time-tiled}}
  for (int step = 0; step < steps; step++) {
    for (int t = 0; t < m * n; t++) {
      int at = (t / n + 1) * (n + 2) + t % n + 1;
      to[at] =
          from[at - 1] + from[at + 1] + from[at - n - 2] + from[at + n + 2];
    }
    unsigned long *oldest = from;
    from = to;
    to = oldest;
  }
  return from[n + 3] * 3 + to[n + 3];
}

static jmp_buf failure;
_Noreturn NOINLINE static void fail(int index) { longjmp(failure, index + 1); }

// A check fails in the same iteration, after the same stores.
NOINLINE void transpose_checked(int m, int n, int size) {
  // expected-remark@+1 {{decoded 't' into 2 loops}}
  for (int t = 0; t < m * n; t++) {
    if (t % n * m + t / n >= size)
      fail(t);
    data[t] += other[t % n * m + t / n];
  }
}

int main(void) {
  for (int i = 0; i < SIZE; i++)
    data[i] = i * 7, other[i] = i ^ 21;
  for (int n = -2; n < 6; n++)
    for (int p = -2; p < 6; p++) {
      unsigned long hash = 0;
      for (int begin = -3; begin < 40; begin++)
        for (int end = begin - 1; end < 90; end++)
          hash = hash * 33 + hash_range(begin, end, n, p);
      printf("%d %d %lu\n", n, p, hash);
    }
  printf("%lu\n", hash_range(INT_MAX - 100, INT_MAX, 7, 5));
  printf("%lu\n", hash_range(0, 100, 1 << 20, 1 << 20));
  printf("%lu\n", hash_wrapping(3, 100, 7, 5));
  printf("%lu\n", hash_wrapping(-50, 50, 7, 5));
  printf("%lu\n", hash_wrapping(INT_MAX - 50, INT_MAX + 50u, 7, 5));
  printf("%lu\n", hash_wrapping(0, 1 << 18, 65537, 65536));
  printf("%lu\n", hash_wrapping(0, 100, -1, -3));
  for (int plane = -12; plane < 40; plane++)
    for (int row = -3; row < 14; row++)
      if (plane && row)
        printf("%lu\n", hash_strides(100, plane, row));
  printf("%lu\n", hash_strides(0, 0, 0));
  for (int first = -3; first < 3; first++)
    for (int j = -4; j < 12; j++)
      for (int n = -2; n < 11; n++)
        printf("%lu\n", hash_carries(70, n - 2, j, first, n));
  int n = 9;
  static const char marks[100];
  add_rows(0, NULL);
  add_rows(100, &n);
  add_marked(100, NULL, marks);
  printf("%lu\n", data[50] + data[99]);
  for (volatile int size = 2990; size < 3002; size++) {
    int status = setjmp(failure);
    if (!status)
      transpose_checked(50, 60, size);
    printf("%d %lu %lu\n", status, data[2700], data[2999]);
  }
  for (int steps = 0; steps < 6; steps++)
    printf("%lu\n", rotate(steps, 40, 50, data, other));
}
