// DEFINE: %{compile} = %tessera -O2 -fpolly --target=x86_64-linux-gnu -march=haswell -I %inputs \
// DEFINE:   -c %s -o %t.o

// A kernel skips some passes, unless it leaves a loop for LLVM to vectorize.
// RUN: %{compile} -Xclang -fdebug-pass-manager 2> %t.passes
// RUN: grep 'Skipping pass: SLPVectorizerPass on column_sums.tessera' %t.passes
// RUN: grep -c 'Running pass: InstCombinePass on column_sums.tessera' %t.passes | grep -x 2
// RUN: grep 'Skipping pass: IndVarSimplifyPass .* column_sums.tessera' %t.passes
// RUN: grep 'Running pass: SLPVectorizerPass on integer_sum.tessera' %t.passes
// RUN: grep Skipping %t.passes | not grep -v 'column_sums.tessera'

// Each of the four variants of the partial tile masks only its last vector.
// RUN: %{compile} -fpolly-only-func=column_sums -fpolly-register-tile-sizes=16,1 \
// RUN:   -fpolly-dump=kernel | grep -c 'call void @llvm.masked.store' | grep -x 4
#include "harness.h"

void column_sums(int m, int n, Row *a, Element *sums) {
  for (int column = 0; column < n; column++)
    for (int row = 0; row < m; row++)
      sums[column] += a[row][column];
}

void integer_sum(int m, int n, unsigned values[][n], unsigned *total) {
  for (int column = 0; column < n; column++)
    for (int row = 0; row < m; row++)
      *total += values[row][column];
}
