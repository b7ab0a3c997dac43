// RUN: %compare %s -fpolly -O3 -march=native
// RUN: %compare %s -fpolly -fpolly-ignore-cost-model -DELEMENT=int
// RUN: %compare %s -fpolly -O3 -march=native -DELEMENT=short
// RUN: %tessera -O2 --target=x86_64-linux-gnu -march=x86-64-v3 -fpolly -Rpass=tessera \
// RUN:   -ffreestanding -I %S/../Inputs -c %s -o %t.v3.o 2>&1 | FileCheck %s
// CHECK-COUNT-10: remark: transformed the nest: wavefront-vectorized (16 rows
#include "harness.h"

static Element larger(Element x, Element y) { return x > y ? x : y; }

KERNEL(alignment_with_its_first_column) {
  for (int i = 1; i < m; i++) {
    c[i][0] = -i;
    for (int j = 1; j < n; j++)
      c[i][j] = larger(larger(c[i - 1][j], c[i][j - 1]) - 1,
                       c[i - 1][j - 1] + (a[0][i] > b[0][j]));
    b[i][1] = c[i][n / 2];
  }
}

KERNEL(common_subsequence_through_row_pointers) {
  Element *rows[WIDTH];
  for (int i = 0; i < m; i++)
    rows[i] = c[shuffled[i]];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (i == 0 || j == 0)
        rows[i][j] = 0;
      else if (a[0][i] > b[0][j])
        rows[i][j] = rows[i - 1][j - 1] + 1;
      else
        rows[i][j] = larger(rows[i - 1][j], rows[i][j - 1]);
}

KERNEL(backwards) {
  for (int i = m - 2; i >= 0; i--)
    for (int j = n - 2; j >= 0; j--)
      c[i][j] = a[i][j] + larger(c[i + 1][j], c[i][j + 1]) / 2;
}

KERNEL(two_rows_and_two_columns_back) {
  for (int i = 2; i < m; i++)
    for (int j = 2; j < n; j++)
      c[i][j] =
          (c[i - 2][j - 1] + c[i - 1][j - 2] + c[i][j - 2] + c[i - 1][j]) / 4;
}

KERNEL(old_and_new_neighbours) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n + 20; j++)
      c[i][j] = (c[i - 1][j + 1] + c[i][j - 1] + c[i][j] + c[i + 1][j - 1]) / 4;
}

KERNEL(triangle) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j <= i + 20; j++)
      c[i][j] = (c[i - 1][j] + c[i][j - 1] + a[i][j]) / 2;
}

KERNEL(local_alignment_and_its_best_place) {
  Element best = 0;
  int where = 0;
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++) {
      Element score = larger(larger(c[i - 1][j], c[i][j - 1]) - 2,
                             c[i - 1][j - 1] + (a[0][i] > b[0][j] ? 1 : -1));
      c[i][j] = score;
      if (score > best) {
        best = score;
        where = i + j;
      }
    }
  record((long)best + 1000 * where);
}

KERNEL(three_tables) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++) {
      a[i][j] = larger(a[i][j - 1] - 1, c[i][j - 1] - 4);
      b[i][j] = larger(b[i - 1][j] - 1, c[i - 1][j] - 4);
      c[i][j] = larger(c[i - 1][j - 1] - 2, larger(a[i][j], b[i][j]));
    }
}

KERNEL(two_rows_in_turn) {
  for (int i = 1; i < m; i++) {
    c[i & 1][0] = -i;
    for (int j = 1; j < n; j++)
      c[i & 1][j] = larger(larger(c[~i & 1][j], c[i & 1][j - 1]) - 1,
                           c[~i & 1][j - 1] + (a[0][i] > b[0][j]));
  }
}

KERNEL(one_row_and_a_scalar) {
  for (int i = 1; i < m; i++) {
    Element corner = c[0][0];
    c[0][0] = -i;
    for (int j = 1; j < n; j++) {
      Element above = c[0][j];
      c[0][j] =
          larger(larger(above, c[0][j - 1]) - 1, corner + (a[0][i] > b[0][j]));
      corner = above;
    }
  }
}
