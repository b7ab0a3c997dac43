// A target that the machine model does not know gets the generic model, and one
// with 32-bit pointers is declined.
// RUN: %tessera --target=riscv64-linux-gnu -O2 -fpolly -fpolly-report -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %tessera --target=powerpc64-linux-gnu -O2 -fpolly -fpolly-report -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %tessera --target=i686-linux-gnu -O2 -fpolly -fpolly-report -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=NARROW

// CHECK: transformed the nest: cache blocks, a register tile
// NARROW: left the nest as written: {{.*}}64
void multiply(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
