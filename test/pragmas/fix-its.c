// RUN: not %tessera -fsyntax-only -fdiagnostics-parseable-fixits %s 2>&1 \
// RUN:   | FileCheck --strict-whitespace %s

void f(int n, float *a) {
#pragma tile size(4)
// CHECK: | #pragma tile size(4)
// CHECK-NEXT: |              ^
// CHECK: fix-it:{{.*}}:{[[#@LINE-3]]:14-[[#@LINE-3]]:18}:"sizes"
  for (int row = 0; row < n; row++) a[row] = 0;
#pragma tile sizes(4
// CHECK: fix-it:{{.*}}:{[[#@LINE-1]]:21-[[#@LINE-1]]:21}:")"
  for (int row = 0; row < n; row++) a[row] = 0;
#pragma tessera unrolling(4)
// CHECK: fix-it:{{.*}}:{[[#@LINE-1]]:26-[[#@LINE-1]]:26}:" factor"
  for (int row = 0; row < n; row++) a[row] = 0;
#pragma pack(a)
// CHECK: fix-it:{{.*}}:{[[#@LINE-1]]:13-[[#@LINE-1]]:13}:" array"
  for (int row = 0; row < n; row++) a[row] = 0;
#pragma tessera loop(rows) reverse
// CHECK: fix-it:{{.*}}:{[[#@LINE-1]]:22-[[#@LINE-1]]:26}:"row"
  for (int row = 0; row < n; row++) a[row] = 0;
}
