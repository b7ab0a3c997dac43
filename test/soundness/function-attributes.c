// A kernel is in its caller's section, and uses no register that its caller may not.
// RUN: %tessera --target=x86_64-linux-gnu -O2 -fpolly -c %s -o %t.o
// RUN: llvm-objdump -t %t.o | FileCheck %s --implicit-check-not='F .text{{.*}}multiply'
// CHECK: F .ramfunc {{.*}} multiply.tessera.1

// RUN: %tessera --target=x86_64-linux-gnu -O2 -fpolly -fpolly-report -mno-implicit-float -S %s -o %t.s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DECLINED
// DECLINED: left the nest as written: the function may not use vector registers

// RUN: %tessera --target=x86_64-linux-gnu -O2 -Werror -DDIRECTED -mno-implicit-float -fpolly-dispatch -S %s -o %t.s
// RUN: grep multiply.tessera %t.s && not grep '[xyz]mm' %t.s
// RUN: %tessera --target=x86_64-linux-gnu -O2 -Werror -DDIRECTED -mgeneral-regs-only -S %s -o %t.s
// RUN: grep multiply.tessera %t.s && not grep '[xyz]mm' %t.s

__attribute__((section(".ramfunc"))) void multiply(int n, int *c, const int *a,
                                                   const int *b) {
#ifdef DIRECTED
#pragma pack array(b)
#pragma tile sizes(32, 32, 32)
#endif
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
