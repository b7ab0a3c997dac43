// Tables of intervals get their blocks only at sizes beyond those of %compare.
// RUN: %tessera -O2 -fpolly -fpolly-ignore-func=main -Rpass=tessera %s -o %t 2>&1 | FileCheck %s
// RUN: %clang -O2 %s -o %t.ref && %t.ref > %t.expected && %t | diff - %t.expected
// CHECK-COUNT-2: remark: transformed the nest: blocked 'table' by 48
#include <stdio.h>

#define LARGER(x, y) ((x) >= (y) ? (x) : (y))
enum { WIDTH = 1003 };

void with_two_kinds_of_start(int n, int table[][WIDTH]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      if (i < j - 1)
        table[i][j] = LARGER(table[i][j], table[i + 1][j - 1] + 3);
      else
        table[i][j] = LARGER(table[i][j], table[i + 1][j - 1]);
      for (int k = i + 1; k < j; k++)
        table[i][j] = LARGER(table[i][j], table[i][k] + table[k + 1][j]);
    }
}

void by_their_lengths(int n, int table[][WIDTH]) {
  for (int length = 1; length < n; length++)
    for (int i = 0; i + length < n; i++)
      for (int k = i; k < i + length; k++)
        table[i][i + length] = LARGER(table[i][i + length],
                                      table[i][k] + table[k + 1][i + length]);
}

int main(void) {
  static int first[WIDTH][WIDTH], second[WIDTH][WIDTH];
  volatile int n = WIDTH;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      first[i][j] = second[i][j] = (i * i + 7 * j) % 23 - 15;
  with_two_kinds_of_start(n, first);
  by_their_lengths(n, second);
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      printf("%d %d\n", first[i][j], second[i][j]);
}
