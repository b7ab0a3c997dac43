// Sources for Kruse and Finkel's loop pragmas.
// RUN: %tessera %ir %s 2> %t.err | %summarize | FileCheck %s
// RUN: FileCheck --check-prefix=LAYOUT %s < %t.err

double a[64][64], b[64][64], c[64][64];

// CHECK-LABEL: function tuned
// CHECK: loop i: id@{{.*}} ids(i); tile@{{.*}} ids(i1, j1, k1) tile_ids(i2, j2, k2); interchange@{{.*}} permutation(j1, k1, i1, j2, i2); unrollingandjam@{{.*}} loops(i2) factor(4); pack@{{.*}} loops(i1) arrays(b) heap; pack@{{.*}} loops(j2) arrays(a) heap{{$}}
// LAYOUT: warning: 'isl_size' is ignored: Tessera lays out the buffer itself
void tuned(int n) {
#pragma clang loop(j2) pack array(a) allocate(malloc) isl_size("{ [4, 4] }")
#pragma clang loop(i1) pack array(b) allocate(malloc)
#pragma clang loop(i2) unrollingandjam factor(4)
#pragma clang loop(i1, j1, k1, i2, j2)                                         \
    interchange permutation(j1, k1, i1, j2, i2)
#pragma clang loop(i, j, k) tile sizes(96, 2048, 256) floor_ids(i1, j1, k1)    \
    tile_ids(i2, j2, k2) peel(rectangular)
#pragma clang loop id(i)
  for (int i = 0; i < n; i++)
#pragma clang loop id(j)
    for (int j = 0; j < n; j++)
#pragma clang loop id(k)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// CHECK-LABEL: function older_clauses
void older_clauses(int n) {
  // CHECK: unrollingandjam@{{.*}} loops(i, j) factor(2) ids(ui, uj); interchange@{{.*}} loops(ui, uj) permutation(uj, ui)
#pragma clang loop(ui, uj) interchange
#pragma clang loop(i, j) unrollingandjam factor(2) unrolled_ids(ui, uj)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[i][j] = 0;
  // CHECK: tile@{{.*}} sizes(4) ids(outer)
#pragma clang loop tile sizes(4) pit_ids(outer)
  for (int i = 0; i < n; i++)
    c[i][0] = 0;
  // CHECK: fission@{{[0-9:]+}} ids(x, y); fuse@{{.*}} loops(x, y)
#pragma clang loop(x, y) fuse
#pragma clang loop fission autofission fissioned_ids(x, y)
  for (int i = 0; i < n; i++) {
    a[i][0] = 0;
    b[i][0] = 0;
  }
}
