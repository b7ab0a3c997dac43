// RUN: %compare %s %loops | FileCheck %s
// RUN: %compare %s -O3 -march=native
#include "harness.h"

// CHECK-LABEL: // read_array, line
// CHECK: a_packed[{{.*}}] = copy(a[
// CHECK: c[i][j] = S0(a_packed[
// CHECK-NOT: copy(a_packed
KERNEL(read_array) {
#pragma pack array(a)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = a[j][i];
}

// CHECK-LABEL: // at_named_loop, line
// CHECK-NEXT: for (long i
// CHECK: a_packed[{{.*}}] = copy(a[
// CHECK: S0(
KERNEL(at_named_loop) {
#pragma tessera loop(j) pack array(a)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: // written_array, line
// CHECK: c_packed[{{.*}}] = copy(c[
// CHECK: c_packed[{{.*}}] = S0(
// CHECK: c[{{.*}}] = copy(c_packed[
KERNEL(written_array) {
#pragma pack array(c)
#pragma tile sizes(8, 8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// Nothing is copied in that the loop only overwrites.
// CHECK-LABEL: // only_written, line
// CHECK-NOT: copy(c[
// CHECK: c[{{.*}}] = copy(c_packed[
KERNEL(only_written) {
#pragma pack array(c)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < i; j += 2)
      c[j][i] = a[i][j];
}

// CHECK-LABEL: // two_patterns, line
// CHECK-COUNT-2: = copy(a[
KERNEL(two_patterns) {
#pragma pack array(a)
#pragma tile sizes(16, 16, 16)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * a[j][k];
}

KERNEL(in_place) {
#pragma pack array(c)
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      c[i][j] = (c[i - 1][j] + c[i][j - 1]) / 2;
}

// The tiles are made, but no copy back could store just what the source does.
KERNEL(conditional_store) {
// expected-warning@+1 {{'pack' was not applied: which elements 'c[j][i]'}}
#pragma pack array(c)
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (a[i][j] > 0)
        c[j][i] = b[i][j];
}

KERNEL(neighbours) {
#pragma pack array(a) allocate(malloc) align(256)
#pragma tile sizes(8, 16)
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      c[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1];
}

KERNEL(over_bare_tile) {
#pragma pack array(a, b)
#pragma tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(below_tile) {
#pragma tile sizes(16, 16, 16)
#pragma pack array(b)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

struct Matrix {
  Element *data;
  long stride;
};
__attribute__((noinline)) void transpose(int m, int n, struct Matrix *from,
                                         struct Matrix *to) {
#pragma pack array(from->data)
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      to->data[i * to->stride + j] = from->data[j * from->stride + i];
}
KERNEL(member) {
  transpose(m, n, &(struct Matrix){*a, WIDTH}, &(struct Matrix){*c, WIDTH});
}

Element *global;
KERNEL(global_pointer) {
  global = *a;
#pragma pack array(global)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = global[j * WIDTH + i];
}

KERNEL(row_pointers) {
  Element *rows[WIDTH];
  for (int i = 0; i < WIDTH; i++)
    rows[i] = b[shuffled[i]];
#pragma pack array(rows)
#pragma tile sizes(16, 16, 16)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * rows[k][j];
}

KERNEL(indirect_read) {
#pragma pack array(a)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = a[i][shuffled[j]];
}

AS_WRITTEN(unused_array) {
// expected-warning@+1 {{'pack' was not applied: the loops do not index 'b'}}
#pragma pack array(b)
  for (int i = 0; i < m; i++)
    c[0][i] = a[0][i];
}

AS_WRITTEN(call_may_see_the_array) {
// expected-warning-re@+1 {{'pack' was not applied: {{.*}}'record'}}
#pragma pack array(c)
  for (int i = 0; i < m; i++) {
    c[0][i] = a[0][i];
    record(i);
  }
}

// Of two loops that count as one, only the second needs the copy.
KERNEL(one_twin) {
#pragma tessera loop(j) pack array(b)
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] += a[j][i];
    for (int j = 0; j < n; j++)
      c[i][j] *= b[j][i];
  }
}

KERNEL(index_copied_further_in) {
  // expected-warning@+1 {{'pack' was not applied: which elements}}
#pragma tessera loop(i) pack array(a)
#pragma tessera loop(j) pack array(shuffled)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[0][shuffled[j]];
}

// The copy also does the addition.
KERNEL(doubled_integers) {
  int (*from)[WIDTH] = (int (*)[WIDTH])a, (*to)[WIDTH] = (int (*)[WIDTH])c;
#pragma tessera loop(j) pack array(from)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      to[i][j] = (unsigned)from[i][j] + (unsigned)from[i][j];
}
