// Each directive and clause as metadata. A loop is listed where it ends.
// RUN: %tessera %ir %s | %summarize | FileCheck --match-full-lines %s
// RUN: %tessera -O2 -g %ir %s | %summarize | FileCheck --match-full-lines %s

#define ROWS 16
enum { Columns = 8 };
float a[64][64], b[64][64];

// CHECK-LABEL: function tile
void tile(int n) {
  // CHECK-NEXT: loop j:
  // CHECK-NEXT: loop i: tile@[[#@LINE+1]]:9 sizes(16, 16)
#pragma tile sizes(ROWS, 2 * Columns)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
  // CHECK-NEXT: loop i: tile@{{.*}} sizes(4) unchecked
#pragma tile(sizeof(float)) unchecked
  for (int i = 0; i < n; i++)
    a[i][0] = 0;
  // CHECK-NEXT: loop i: tile@[[#@LINE+1]]:9
#pragma tile
  for (int i = 0; i < n; i++)
    a[i][0] = 0;
  // CHECK-NEXT: loop j:
  // CHECK-NEXT: loop i: tile@{{.*}} loops(i, j) sizes(2, 3) ids(p, q) tile_ids(r, s)
#pragma tessera loop(i, j) tile sizes(2, 3) floor_ids(p, q) tile_ids(r, s)     \
    peel(rectangular)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
}

// CHECK-LABEL: function pack
void pack(int n) {
  // CHECK-NEXT: marker a = @a, size 0
  // CHECK-NEXT: marker b = @b, size 0
  // CHECK-NEXT: loop i: pack@{{.*}} arrays(a, b) heap align(128)
#pragma pack array(a, b) allocate(malloc) align(128)
  for (int i = 0; i < n; i++)
    a[i][0] = b[0][i];
}

// CHECK-LABEL: function reorder
void reorder(int n) {
  // CHECK-NEXT: loop j: id@{{.*}} ids(inner)
  // CHECK-NEXT: loop i: interchange@{{.*}} permutation(inner, i) ids(x, y); reverse@{{.*}} loops(y) ids(z); skew@{{.*}} loops(x, z) factor(-2) ids(w)
#pragma tessera loop(x, z) skew factor(-2) skewed_id(w)
#pragma tessera loop(y) reverse reversed_id(z)
#pragma tessera interchange permutation(inner, i) permuted_ids(x, y)
  for (int i = 0; i < n; i++)
#pragma tessera id(inner)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
}

// CHECK-LABEL: function unroll
void unroll(int n) {
  // CHECK-NEXT: loop k: unrolling@{{[0-9:]+}}
  // CHECK-NEXT: loop j: unrolling@{{.*}} factor(4) ids(u)
  // CHECK-NEXT: loop i: unrollingandjam@{{.*}} factor(2) ids(v)
#pragma tessera unrollingandjam factor(2) unrolled_ids(v)
  for (int i = 0; i < n; i++)
#pragma tessera unrolling factor(4) unrolled_ids(u)
    for (int j = 0; j < n; j++)
#pragma tessera unrolling full
      for (int k = 0; k < 3; k++)
        a[i][j] += k;
}

// The siblings that `fuse` may take have their counters' names.
// CHECK-LABEL: function fuse
void fuse(int n) {
  for (int before = 0; before < n; before++)
    a[before][2] = 0;
  // CHECK-NEXT: loop i: fuse@{{.*}} loops(i, second) ids(both); reverse@{{.*}} loops(both)
  // CHECK-NEXT: loop j: id@{{.*}} ids(second)
  // CHECK-NEXT: loop k:
#pragma tessera loop(both) reverse
#pragma tessera loop(i, second) fuse fused_id(both)
  for (int i = 0; i < n; i++)
    a[i][0] = 0;
#pragma tessera id(second)
  for (int j = 0; j < n; j++)
    b[j][0] = 0;
  for (int k = 0; k < n; k++)
    b[k][1] = 0;
}

// CHECK-LABEL: function fission
void fission(int n) {
  // CHECK-NEXT: loop i: fission@{{.*}} split_at([[#@LINE+4]]:5, [[#@LINE+6]]:5) ids(x, y, z)
#pragma tessera fission split_at(3, 1) fissioned_ids(x, y, z)
  for (int i = 0; i < n; i++) {
    a[i][0] = 0;
    a[i][1] = 1;
    a[i][2] = 2;
    a[i][3] = 3;
  }
  // CHECK-NEXT: loop i: fission@{{[0-9:]+}}
#pragma tessera fission
  for (int i = 0; i < n; i++)
    a[i][0] = 0;
}

// CHECK-LABEL: function kinds_of_loop
void kinds_of_loop(int n, float *p, float *end) {
  int i = 0, steps = 0;
  // CHECK-NEXT: loop i: parallelize_thread@{{[0-9:]+}}
#pragma tessera parallelize_thread
  while (n > i)
    a[i++][0] = 0;
  // CHECK-NEXT: loop i: keep@{{[0-9:]+}}
#pragma tessera keep
  do
    a[i][0] = 0;
  while (--i > 0);
  // CHECK-NEXT: loop p: reverse@{{.*}} loops(p)
#pragma tessera loop(p) reverse
  for (; p != end; steps++, p += 2)
    *p = 0;
}
