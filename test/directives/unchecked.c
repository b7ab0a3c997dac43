// An unchecked nest means what the directed order means, which Clang gets here
// written out. That holds on overlapping arrays and without optimization too.
// RUN: %compare %s -O0
// RUN: %compare %s
// RUN: %compare %s -O3 -march=native
// RUN: %compare %s -DUNCHECKED= -fpolly-pragma-ignore-depcheck
#include "harness.h"

#define QUOTED(...) _Pragma(#__VA_ARGS__)
#define EXPANDED(...) QUOTED(__VA_ARGS__)
#define DIRECTIVE(...) EXPANDED(tessera __VA_ARGS__ UNCHECKED)
#ifndef UNCHECKED
#define UNCHECKED unchecked
#endif

// clang-format off
KERNEL(tile) {
#ifdef __tessera__
  DIRECTIVE(tile sizes(8, 8))
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
#else
  for (int ii = 1; ii < m; ii += 8)
    for (int jj = 0; jj < n; jj += 8)
      for (int i = ii; i < ii + 8 && i < m; i++)
        for (int j = jj; j < jj + 8 && j < n; j++)
#endif
      c[i][j] += c[i - 1][j + 1] * a[j][i] / 4;
}

KERNEL(interchange) {
#ifdef __tessera__
  DIRECTIVE(interchange)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
#else
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
#endif
      c[0][shuffled[i + j / 8]] += a[i][j];
}

KERNEL(reverse) {
  Element sum = 0;
#ifdef __tessera__
  DIRECTIVE(reverse)
  for (int i = 0; i < m; i++)
#else
  for (int i = m - 1; i >= 0; i--)
#endif
    c[0][i] = sum += a[0][i];
  c[1][0] = sum;
}

KERNEL(fuse) {
  DIRECTIVE(fuse)
  for (int i = 0; i < m; i++) {
    b[0][i] = 2 * a[0][i];
#ifdef __tessera__
  }
  for (int i = 0; i < m; i++) {
#endif
    c[0][i] = b[0][i + 1];
  }
}

KERNEL(fission) {
  DIRECTIVE(fission split_at(1))
  for (int i = 0; i < m; i++) {
    c[0][i] = b[0][i];
#ifndef __tessera__
  }
  for (int i = 0; i < m; i++) {
#endif
    record(i);
    b[0][i + 1] = a[0][i];
  }
}

KERNEL(jam) {
#ifdef __tessera__
  DIRECTIVE(unrollingandjam factor(2))
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
#else
  for (int ii = 0; ii < m; ii += 2)
    for (int j = 0; j < n; j++)
      for (int i = ii; i < ii + 2 && i < m; i++)
#endif
      record(100 * i + j + (c[i][j] = 1));
}

KERNEL(wavefront) {
#ifdef __tessera__
  DIRECTIVE(interchange)
  DIRECTIVE(skew factor(1))
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
#else
  for (int sum = 0; sum < m + n; sum++)
    for (int i = 0, j = sum; i < m; i++, j--)
      if (j >= 0 && j < n)
#endif
      record(100 * i + j + (c[i][j] = 1));
}
