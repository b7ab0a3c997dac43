// One grammar, however it reaches the compiler.
// RUN: %tessera %ir %s | %summarize | FileCheck %s
// RUN: %tessera -x c++ %ir %s | %summarize | FileCheck %s
// RUN: %tessera -E %s -o %t.i
// RUN: %tessera %ir %t.i | %summarize | FileCheck %s
// RUN: %tessera -E -frewrite-includes %s -o %t.c
// RUN: %tessera %ir %t.c | %summarize | FileCheck %s

#define SIZES 4, 8
#define PRAGMA(text) _Pragma(#text)
#define NEST(rows, body)                                                       \
  PRAGMA(tessera loop(i, j) tile sizes(rows, 8))                               \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < n; j++)                                                \
  body
#define TWICE(statement) statement statement
// A macro does not replace a keyword.
#define sizes 1
#define malloc checked_malloc

void f(int n, float a[][64]) {
  // CHECK-COUNT-4: loop i: tile@{{[0-9:]+}} sizes(4, 8){{$}}
#pragma tile sizes(SIZES)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
#pragma tessera tile(SIZES)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
#pragma clang loop tile sizes(SIZES)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
  _Pragma("tile sizes(SIZES)") for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
  }
  // CHECK: loop i: pack@{{.*}} heap arrays(a)
#pragma pack allocate(malloc) array(a)
  for (int i = 0; i < n; i++)
    a[i][0] = 0;
#undef sizes
  // CHECK-NEXT: loop j:
  // CHECK-NEXT: loop i: tile@{{.*}} loops(i, j) sizes(2, 8)
  // CHECK-NEXT: loop j:
  // CHECK-NEXT: loop i: tile@{{.*}} loops(i, j) sizes(2, 8)
  TWICE(NEST(2, a[i][j] = 0;))
}
