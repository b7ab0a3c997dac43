// Extreme directives get a diagnostic or a correct program.
// RUN: %compare %s
#include "harness.h"

static Element million[1000000];

AS_WRITTEN(full_million) {
// expected-warning@+1 {{'unrolling' was not applied: the loop has 1000000 iterations, and the limit is 1024}}
#pragma tessera unrolling full
  for (int i = 0; i < 1000000; i++)
    million[i] += 1;
  c[0][0] = million[999999];
}

KERNEL(too_many_copies) {
// expected-warning@+1 {{'unrolling' was not applied: unrolling would make more than 1024 statements}}
#pragma tessera loop(i) unrolling factor(1024)
#pragma tessera loop(j) unrolling factor(2)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

KERNEL(largest_skew) {
#pragma tessera interchange
#pragma tessera skew factor(1024)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

#define TWICE(x) x x
#define TIMES_32(x) TWICE(TWICE(TWICE(TWICE(TWICE(x)))))
KERNEL(most_directives) {
  TIMES_32(_Pragma("tessera interchange"))
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
}

AS_WRITTEN(never_runs) {
// expected-warning@+1 {{'tile' was not applied: it needs 2 nested loops, but the nest is only 1 deep}}
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++) {
    c[i][0] = 1;
    for (int j = n; j < n; j++)
      c[i][j] = 2;
  }
}
