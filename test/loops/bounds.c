// Each nest is tiled, so its loops must be understood as they are written.
// RUN: %compare %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

KERNEL(lower_bounds) {
#pragma tile sizes(8, 8)
  for (int i = -3; i < m; i++)
    for (int j = p / 4; j < n; j++)
      c[i + 3][j] += a[j][i + 3];
}

KERNEL(steps) {
#pragma tile sizes(4, 5)
  for (int i = 1; i < m; i += 3)
    for (int j = 0; j < n; j = j + 7)
      c[i][j] += a[j][i];
}

KERNEL(counting_down) {
#pragma tile sizes(8, 4)
  for (int i = m - 1; i >= 0; i--)
    for (int j = n; j > 1; j -= 2)
      c[i][j] += c[i + 1][j];
}

KERNEL(down_in_the_test) {
#pragma tile sizes(8, 8)
  for (int i = m; i-- > 0;)
    for (unsigned j = n; j--;)
      c[i][j] += a[j][i];
}

KERNEL(other_tests) {
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i <= m; i++)
    for (int j = 0; j != n; j++)
      for (int k = 0; p > k; ++k)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(narrow_counters) {
#pragma tile sizes(8, 8, 8)
  for (signed char i = 0; i < m; i++)
    for (unsigned char j = 0; j < n; j++)
      for (short k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(unsigned_counters) {
#pragma tile sizes(8, 8, 8)
  for (unsigned i = 0; i < (unsigned)m; i++)
    for (unsigned long j = 0; j != (unsigned long)n; j++)
      for (unsigned short k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(unsigned_down_to_wrap) {
#pragma tile sizes(8, 8)
  for (unsigned long i = m - 1; i != -1UL; i--)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(near_the_largest_int) {
#pragma tile sizes(8, 8)
  for (int i = 2147483647 - m; i < 2147483647; i++)
    for (int j = 0; j < n; j++)
      c[2147483647 - i][j] += 1;
}

KERNEL(pointers) {
#pragma tile sizes(8, 8)
  for (Row *row = c; row != c + m; row++)
    for (Element *x = *row; x < *row + n; x++)
      *x *= 3;
}

KERNEL(two_counters) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0, back = n; j < n; j++, back--)
      c[i][j] += a[i][back];
}

KERNEL(while_loops) {
  int i = 0;
#pragma tile sizes(8, 8)
  while (i < m) {
    int j = 0;
    while (j < n) {
      c[i][j] += a[j][i];
      j++;
    }
    i++;
  }
}

KERNEL(lower_triangle) {
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * a[j][k];
}

KERNEL(upper_triangle) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = i + 1; j < n; j++)
      c[i][j] = c[j][i];
}

KERNEL(band) {
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = i > 5 ? i - 5 : 0; j < n && j < i + 20; j++)
      c[i][j] += a[j][i];
}

KERNEL(tiled_by_hand) {
#pragma tessera loop(i, j) tile sizes(4, 4)
  for (int block = 0; block < m; block += 16)
    for (int i = block; i < (block + 16 < m ? block + 16 : m); i++)
      for (int j = 0; j < n; j++)
        c[i][j] += a[j][i];
}

AS_WRITTEN(doubling) {
// expected-warning@+1 {{'tile' was not applied}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 1; j < n; j *= 2)
      c[i][j] += a[j][i];
}

AS_WRITTEN(bound_in_the_data) {
// expected-warning@+1 {{'tile' was not applied: the bound of the loop on line}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < shuffled[i]; j++)
      c[i][j] += a[j][i];
}

AS_WRITTEN(early_exit) {
// expected-warning-re@+1 {{'tile' was not applied: {{.*}}exit}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      if (a[i][j] > 2.9)
        return;
      c[i][j] = 1;
    }
}
