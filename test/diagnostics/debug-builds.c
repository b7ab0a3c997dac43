// Where analysis is off or blocked, a remark replaces the warning.
// DEFINE: %{build} = %tessera -Werror -Rpass=tessera -Rpass-missed=tessera -fno-caret-diagnostics %s
// DEFINE: %{applied} = FileCheck %s --check-prefixes=CHECK,APPLIED
// RUN: %{build} -O0 -o %t 2>&1 | %{applied},OFF && %t
// RUN: %{build} -O0 -g -fsanitize=address -o %t 2>&1 | %{applied},OFF && %t
// RUN: %{build} -O2 -fsanitize=address -o %t 2>&1 | %{applied} && %t
// RUN: %{build} -O2 -fsanitize=undefined -fno-sanitize-recover=all -c -o %t.o 2>&1 | FileCheck %s
// RUN: %{build} -O2 -fsanitize=undefined -c -o %t.o 2>&1 | FileCheck %s
// RUN: %{build} -O2 -fsanitize=undefined -fsanitize-trap=all -c -o %t.o 2>&1 | FileCheck %s
// RUN: %{build} -O2 -fsanitize=thread -c -o %t.o 2>&1 | %{applied}
// RUN: %{build} -O2 --coverage -c -o %t.o 2>&1 | %{applied}
// RUN: %{build} -O2 -fprofile-instr-generate -fcoverage-mapping -c -o %t.o 2>&1 | %{applied}
// RUN: %{build} -O2 -finstrument-functions -c -o %t.o 2>&1 | %{applied}

int order[12], count;

void checked(int m, int n, double a[m][n], double c[n][m]) {
// OFF: .c:[[@LINE+1]]:9: remark: 'tile' was not applied: optimization is off
#pragma tile sizes(8, 8)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[j][i] = a[i][j];
}

void illegal(int m, double *x) {
// CHECK: .c:[[@LINE+1]]:17: remark: 'reverse' was not applied
#pragma tessera reverse
  for (int i = 1; i < m; i++)
    x[i] += x[i - 1];
}

void unchecked(int m, int n) {
// APPLIED: .c:[[@LINE+2]]:3: remark: transformed the nest
#pragma tessera interchange unchecked
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      order[count++] = 10 * i + j;
}

int main(void) {
  unchecked(3, 4);
  return order[1] != 10 || order[11] != 23;
}
