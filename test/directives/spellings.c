// The three spellings give one object, and Clang's own pragmas stand beside them.
// DEFINE: %{build} = %tessera -O2 -Werror -Rpass=tessera -c %s
// RUN: %{build} '-DPREFIX(x)=x' -o %t.short.o 2>&1 | FileCheck %s
// RUN: %{build} '-DPREFIX(x)=tessera x' -o %t.tessera.o && cmp %t.short.o %t.tessera.o
// RUN: %{build} '-DPREFIX(x)=clang loop x' -o %t.clang.o && cmp %t.short.o %t.clang.o
// CHECK: remark: transformed the nest

#define QUOTED(...) _Pragma(#__VA_ARGS__)
#define EXPANDED(...) QUOTED(__VA_ARGS__)
#define DIRECTIVE(x) EXPANDED(PREFIX(x))

#pragma pack(push, 1)
struct Tight {
  char tag;
  double value;
};
#pragma pack(pop)
_Static_assert(sizeof(struct Tight) == 9, "");

// clang-format off
void transpose(int m, int n, struct Tight a[n][m], double c[m][n]) {
  DIRECTIVE(pack array(a))
  DIRECTIVE(tile sizes(8, 8))
#pragma clang loop unroll(disable)
  for (int i = 0; i < m; i++)
#pragma nounroll
    for (int j = 0; j < n; j++)
      c[i][j] = a[j][i].value;
}
