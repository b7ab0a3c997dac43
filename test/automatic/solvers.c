// A small cache makes the matrices large enough for blocks.
// RUN: %compare %s -fpolly -O3 -march=native -fpolly-target-2nd-cache-level-size=32768
// RUN: %if x86_64 %{ %compare %s -fpolly -DELEMENT=float -fpolly-target-2nd-cache-level-size=32768 -fpolly-target-vector-register-bitwidth=256 %}
#include "harness.h"
#include <math.h>

// PLAN: blocked 'a'
KERNEL(lu) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; j++)
        a[i][j] -= a[i][k] * a[k][j];
    }
}

// PLAN: blocked 'a'
KERNEL(elimination) {
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      Element factor = a[i][k] / a[k][k];
      for (int j = k; j < n; j++)
        a[i][j] -= factor * a[k][j];
      b[0][i] -= factor * b[0][k];
    }
}

// PLAN: blocked 'c'
KERNEL(cholesky) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      Element rest = a[i][j];
      for (int k = 0; k < j; k++)
        rest -= c[i][k] * c[j][k];
      c[i][j] = i == j ? sqrt(fabs(rest) + 900) : rest / c[j][j];
    }
}

// PLAN: blocked 'c'
KERNEL(ldl) {
  for (int j = 0; j < n; j++) {
    Element pivot = a[j][j] + 900;
    for (int k = 0; k < j; k++)
      pivot -= c[j][k] * c[j][k] * b[0][k];
    b[0][j] = pivot;
    for (int i = j + 1; i < n; i++) {
      Element rest = a[i][j];
      for (int k = 0; k < j; k++)
        rest -= c[i][k] * c[j][k] * b[0][k];
      c[i][j] = rest / pivot;
    }
  }
}

// Its sums start with the last element to be finished, so no blocks are legal.
KERNEL(back_substitution) {
  for (int i = m - 1; i >= 0; i--)
    for (int j = 0; j < n; j++) {
      for (int k = i + 1; k < m; k++)
        c[i][j] -= a[i][k] * c[k][j];
      c[i][j] /= 50;
    }
}

KERNEL(orthogonalization) {
  for (int k = 0; k < n; k++)
    for (int j = k + 1; j < n; j++) {
      c[k][j] = 0;
      for (int i = 0; i < m; i++)
        c[k][j] += a[i][k] * a[i][j];
      for (int i = 0; i < m; i++)
        a[i][j] -= a[i][k] * c[k][j] / 500;
    }
}

// PLAN: a register tile
KERNEL(recursive_filter) {
  for (int i = 0; i < m; i++) {
    Element state = 0;
    for (int j = 0; j < n; j++) {
      state = state / 2 + a[i][j];
      c[i][j] = state;
    }
  }
}

KERNEL(factors_in_two_arrays) {
  for (int i = 0; i < n; i++) {
    for (int k = i; k < n; k++) {
      Element sum = 0;
      for (int j = 0; j < i; j++)
        sum += b[i][j] * c[j][k];
      c[i][k] = a[i][k] - sum + (i == k ? 1000 : 0);
    }
    for (int k = i + 1; k < n; k++) {
      Element sum = 0;
      for (int j = 0; j < i; j++)
        sum += b[k][j] * c[j][i];
      b[k][i] = (a[k][i] - sum) / c[i][i];
    }
  }
}

KERNEL(substitution_by_rows) {
  for (int i = 0; i < m; i++) {
    if (p % 2)
      for (int j = 0; j < n; j++)
        b[i][j] /= a[i][i] + 50;
    for (int k = i + 1; k < m; k++)
      for (int j = 0; j < n; j++)
        b[k][j] -= a[k][i] / 64 * b[i][j];
  }
}
