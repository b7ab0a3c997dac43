// A warning stands at its directive, and names the cause in the source's terms.
// RUN: %tessera -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %tessera -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: not %tessera -O2 -Werror=pass-failed -c %s -o %t.o
// RUN: %tessera -O2 -Werror -Wno-pass-failed -c %s -o %t.o

void log_value(double);

void accesses(int m, int n, double grid[m][n + 1]) {
// CHECK: causes.c:[[@LINE+3]]:9: warning: 'tile' was not applied: 'grid[i - 1][j + 1]' on line [[@LINE+6]] reads what 'grid[i][j]' on line [[@LINE+7]] wrote
// CHECK-NEXT: #pragma tile sizes(8, 8)
// CHECK-NEXT: ^
#pragma tile sizes(8, 8)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++) {
      double above = grid[i - 1][j + 1];
      grid[i][j] = above / 2;
    }
}

void call(int m, double *x) {
// CHECK: causes.c:[[@LINE+1]]:17: warning: 'reverse' was not applied: the call to 'log_value' on line [[@LINE+3]] may have side effects
#pragma tessera reverse
  for (int i = 0; i < m; i++)
    log_value(x[i]);
}

void bound(int m, int *lengths, double x[][100]) {
// CHECK: causes.c:[[@LINE+1]]:17: warning: 'interchange' was not applied: the bound of the loop on line [[@LINE+3]]
#pragma tessera interchange
  for (int i = 0; i < m; i++)
    for (int j = 0; j < lengths[i]; j++)
      x[i][j] = 1;
}

void exit_early(int m, double *x) {
// CHECK: causes.c:[[@LINE+1]]:17: warning: 'reverse' was not applied: the loop on line [[@LINE+2]] has a second exit
#pragma tessera reverse
  for (int i = 0; i < m; i++) {
    if (x[i] < 0)
      break;
    x[i] = 1;
  }
}

void builds_on(int m, double *x) {
// CHECK: causes.c:[[@LINE+3]]:17: warning: 'reverse' was not applied
// CHECK: causes.c:[[@LINE+1]]:9: warning: 'tile' was not applied: it builds on the 'reverse' on line [[@LINE+2]], which was skipped
#pragma tile sizes(8)
#pragma tessera reverse
  for (int i = 1; i < m; i++)
    x[i] += x[i - 1];
}

// An exit has no place in another order, whoever answers for the dependences.
void unchecked_exit(int m, double *x) {
  // CHECK: causes.c:[[@LINE+1]]:17: warning: 'reverse' was not applied: the loop on line [[@LINE+2]] has a second exit
#pragma tessera reverse unchecked
  for (int i = 0; i < m; i++) {
    if (x[i] < 0)
      return;
    log_value(x[i]);
  }
}
