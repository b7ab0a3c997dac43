// Looking at a nest in vain leaves no trace: not in the numbers of the strings
// that LLVM makes later, nor in those of the debug locations.
// DEFINE: %{flags} =
// DEFINE: %{same} = %clang -c %s %{flags} -o %t.clang.o && %tessera -fpolly -c %s %{flags} -o %t.o && cmp %t.clang.o %t.o
// REDEFINE: %{flags} = -O2
// RUN: %{same}
// REDEFINE: %{flags} = -O2 -g -flto
// RUN: %{same}
// REDEFINE: %{flags} = -O3 -g -flto=thin
// RUN: %{same}
int printf(const char *format, ...);

static int step(int x) { return x & 1 ? 3 * x + 1 : x / 2; }

int longest(int n, int *lengths) {
  int most = 0;
  for (int i = 1; i < n; i++) {
    int count = 0;
    for (int x = i; x != 1 && count < 1000; x = step(x))
      count++;
    for (int k = 0; k < 3; k++)
      lengths[k] += count > k;
    if (count > most)
      most = count;
  }
  printf("one\n");
  printf("two\n");
  return most;
}
