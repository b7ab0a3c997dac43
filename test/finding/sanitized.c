// An unchecked directive holds among the sanitizer's checks, which still work.
// DEFINE: %{build} = %tessera -Werror %s -o %t
// RUN: %{build} -O0 -fsanitize=undefined && %t
// RUN: %{build} -O2 -fsanitize=undefined && %t
// RUN: %t overflow 2>&1 | FileCheck %s
// RUN: %{build} -O0 -fsanitize=undefined -fno-sanitize-recover=all && %t
// RUN: %{build} -O2 -g -fsanitize=undefined -fno-sanitize-recover=all && %t
// RUN: not %t overflow 2>&1 | FileCheck %s
// RUN: %{build} -O2 -fsanitize=undefined -fsanitize-trap=all && %t
// RUN: not --crash %t overflow
// RUN: %{build} -O2 -ftrapv && %t
// RUN: not --crash %t overflow
struct Shape {
  int rows, columns;
};

int order[16], count;

void interchanged(const struct Shape *shape, int scale) {
#pragma tessera interchange unchecked
  for (int i = 0; i < shape->rows; i++)
    for (int j = 0; j < shape->columns - 1; j++)
      // CHECK: sanitized.c:[[@LINE+1]]:{{.*}} signed integer overflow
      order[count++] = scale * i + j;
}

void tiled(int n) {
#pragma tessera tile sizes(2, 2) unchecked
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j <= n; j += 1)
      order[count++] = 10 * i + j;
}

int main(int argc, char **argv) {
  interchanged(&(struct Shape){3, 5}, argc > 1 ? 1 << 30 : 10);
  if (argc > 1)
    return 0;
  if (count != 12 || order[1] != 10 || order[11] != 23)
    return 1;
  count = 0;
  tiled(4);
  return count != 10 || order[0] != 34 || order[9] != 4;
}
