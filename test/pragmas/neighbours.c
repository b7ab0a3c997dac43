// Clang's own `pack`, loop hints and attributes keep their meaning.
// RUN: %tessera -std=c23 -O1 -Werror %ir %s -o %t.ll
// RUN: %summarize < %t.ll | FileCheck %s
// RUN: FileCheck --check-prefix=HINTS --implicit-check-not=llvm.loop.align %s < %t.ll

#pragma pack(push, 1)
struct Packed {
  char c;
  int i;
};
#pragma pack(pop)
static_assert(sizeof(struct Packed) == 5);

void f(int n, float *a) {
  // CHECK: loop i: reverse@{{.*}}; tile@{{.*}} sizes(8)
  // HINTS-DAG: !"llvm.loop.unroll.count", i32 3
  // HINTS-DAG: !"llvm.loop.vectorize.width", i32 4
#pragma clang loop vectorize_width(4)
#pragma tile sizes(8)
#pragma unroll 3
#pragma tessera reverse
#pragma clang loop interleave_count(2)
  for (int i = 0; i < n; i++)
    a[i] = 0;

  // CHECK: loop j:
  // CHECK: loop i: tile@{{.*}} sizes(8, 8)
  // HINTS-DAG: !"llvm.loop.align", i32 64
  // HINTS-DAG: !"llvm.loop.unroll.disable"
#pragma tile sizes(8, 8)
  [[clang::code_align(64)]] for (int i = 0; i < n; i++)
#pragma nounroll
    for (int j = 0; j < n; j++)
      a[i + j] = 0;
}
