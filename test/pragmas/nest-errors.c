// Errors that the shape of the nest decides, each beside a twin that is right.
// RUN: %tessera %verify %s

#define NEST for (int row = 0; row < n; row++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) a[row][j] += k;
#define BOTH(i) a[i][0] = 0; a[i][1] = 1;

void f(int n, float a[][8]) {
  // expected-error@+1 {{unknown loop 'rwo'; did you mean 'row'?}}
#pragma tessera loop(rwo) reverse
  NEST
  // expected-error@+1 {{unknown loop 'v'; expected 'row', 'j' or 'k'}}
#pragma tessera loop(v) reverse
  NEST
  // expected-error@+1 {{'loop' has 2 names, but needs 1}}
#pragma tessera loop(j, k) reverse
  NEST
#pragma tessera loop(k) reverse
  NEST
  // expected-error@+1 {{'tile' needs 4 nested loops, but there are only 3}}
#pragma tile sizes(2, 2, 2, 2)
  NEST
  // expected-error@+1 {{'loop' has 1 name, but needs 2}}
#pragma tessera loop(j) tile sizes(2, 2)
  NEST
  // expected-error@+1 {{loop 'j' is listed twice}}
#pragma tessera loop(j, j) tile sizes(2, 2)
  NEST
  // expected-error@+1 {{'floor_ids' has 1 name, but needs 2}}
#pragma tile sizes(2, 2) floor_ids(x)
  NEST
  // expected-error@+1 {{'tile_ids' needs 'sizes(...)'}}
#pragma tile tile_ids(x)
  NEST
  // expected-error@+2 {{the name 'x' is given to two loops}}
  // expected-note@+1 {{it is also given here}}
#pragma tile sizes(2) floor_ids(x) tile_ids(x)
  NEST
  // expected-error@+1 {{loop 'j' is listed twice}}
#pragma tessera interchange permutation(j, j)
  NEST
  // expected-error@+1 {{'k' is not one of the 2 loops that are interchanged}}
#pragma tessera interchange permutation(k, j)
  NEST
  // expected-error@+1 {{'permutation' has 1 name, but needs 2}}
#pragma tessera loop(row, j) interchange permutation(j)
  NEST
  // expected-error@+1 {{'interchange' needs 'permutation(...)'}}
#pragma tessera loop(row, j, k) interchange
  NEST
#pragma tessera loop(j, k) interchange permutation(k, j)
  NEST
  // expected-error@+1 {{'unrollingandjam' needs 2 nested loops, but there is only 1}}
#pragma tessera loop(k) unrollingandjam factor(2)
  NEST
  // expected-error@+1 {{'skew' needs 2 nested loops}}
#pragma tessera loop(k) skew factor(1)
  NEST
  // expected-error@+1 {{'full' leaves no loop for 'unrolled_ids' to name}}
#pragma tessera unrolling full unrolled_ids(x)
  NEST
  // expected-error@+1 {{'split_at' needs a loop whose body is two or more statements}}
#pragma tessera fission split_at(1)
  NEST
#pragma tile sizes(2, 2, 2, 2)
#pragma tile sizes(4)
  NEST
#pragma tessera loop(j) reverse
#pragma tile sizes(4, 4)
  NEST
#pragma tile sizes(4) tile_ids(w)
  // expected-error@+1 {{unknown loop 'w'}}
#pragma tessera loop(w) reverse
  NEST
#pragma tessera loop(row) skew factor(1)
  NEST
  // expected-error@+1 {{'skew' needs 2 nested loops}}
#pragma tessera loop(row) skew factor(1)
#pragma tessera interchange permutation(j, k, row)
  NEST
  // expected-error@+1 {{cannot split before statement 2; the body can be split at 1}}
#pragma tessera fission split_at(2)
  for (int i = 0; i < n; i++) { a[i][0] = 0; a[i][1] = 1; }
  // expected-error@+1 {{cannot split before statement 0}}
#pragma tessera fission split_at(0)
  for (int i = 0; i < n; i++) { a[i][0] = 0; a[i][1] = 1; }
  // expected-error@+1 {{statement 1 is listed twice}}
#pragma tessera fission split_at(1, 1)
  for (int i = 0; i < n; i++) { a[i][0] = 0; a[i][1] = 1; }
  // expected-error@+1 {{'fissioned_ids' has 1 name, but needs 2}}
#pragma tessera fission split_at(1) fissioned_ids(x)
  for (int i = 0; i < n; i++) { a[i][0] = 0; a[i][1] = 1; }
  // expected-error@+1 {{cannot split between statements that come from one macro}}
#pragma tessera fission split_at(1)
  for (int i = 0; i < n; i++) { BOTH(i) }
#pragma tessera loop(x, y) fuse
#pragma tessera fission split_at(1) fissioned_ids(x, y)
  for (int i = 0; i < n; i++) { a[i][0] = 0; a[i][1] = 1; }
  // expected-error@+1 {{the loops of 'tile' must be nested in one another}}
#pragma tessera loop(x, y) tile sizes(2, 2)
#pragma tessera fission split_at(1) fissioned_ids(x, y)
  for (int i = 0; i < n; i++) { a[i][0] = 0; a[i][1] = 1; }
#pragma tessera loop(i, j) tile sizes(2, 2)
  for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) a[i][j] = 0; for (int j = 0; j < n; j += 1) a[i][j]++; }
#pragma tessera loop(j) fuse
  for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) a[i][j] = 0; for (int j = 0; j < n; j += 1) a[i][j]++; }
  // expected-error@+1 {{loop name 'j' is ambiguous; name the loop that you mean with '#pragma tessera id(...)'}}
#pragma tessera loop(j) reverse
  for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) a[i][j] = 0; for (int j = 0; j < 8; j += 1) a[i][j]++; } // expected-note 2 {{this loop is called 'j'}}
}

void siblings(int n, float *a) {
#pragma tessera loop(i, k) fuse
  for (int i = 0; i < n; i++) a[i] = 0;
  for (int k = 0; k < n; k++) a[k]++;
  // expected-error@+1 {{loop 'j' does not follow 'i' in one block}}
#pragma tessera loop(i, j) fuse
  for (int i = 0; i < n; i++) a[i] = 0;
  for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) a[k]++;
}

void sibling_in_a_branch(int n, float *a) {
  // expected-error@+1 {{'fuse' needs a second loop after this one, in the same block}}
#pragma tessera fuse
  for (int i = 0; i < n; i++) a[i] = 0;
  if (n > 4)
    for (int i = 0; i < n; i++) a[i]++;
}

void one_name_twice(int n, float *a) {
#pragma tessera id(x) // expected-note {{it is also given here}}
  for (int i = 0; i < n; i++)
#pragma tessera id(x) // expected-error {{the name 'x' is given to two loops}}
    for (int j = 0; j < n; j++) a[i]++;
}

#define ONCE _Pragma("tessera reverse")
#define TEN(x) x x x x x x x x x x
void tall_stack(int n, float *a) {
  TEN(TEN(ONCE)) // expected-error {{a loop can have at most 32 directives}}
  for (int i = 0; i < n; i++) a[i] = 0;
}

void later_loop_in_a_branch(int n, float *a) {
  // expected-error@+1 {{unknown loop 'j'}}
#pragma tessera loop(j) reverse
  for (int i = 0; i < n; i++) a[i] = 0;
  if (n > 4)
    for (int j = 0; j < n; j++) a[j]++;
}
