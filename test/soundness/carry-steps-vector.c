// A variable of vector type advances with the carry.
// RUN: %same-output %s -O2 -Xclang -llvm-verify-each
#include <stdio.h>
typedef int v4 __attribute__((vector_size(16)));
__attribute__((noinline)) void fill(int m, int n, int ld, v4 *a, v4 color,
                                    v4 step) {
  for (int i = 0, j = 0; i < m;) {
    a[i * ld + j] = color;
    if (++j == n) {
      j = 0;
      ++i;
      color += step;
    }
  }
}
v4 a[1024];
int main(void) {
  fill(20, 20, 32, a, (v4){1, 2, 3, 4}, (v4){5, 6, 7, 8});
  printf("%d %d\n", a[70][0], a[70][3]);
}
