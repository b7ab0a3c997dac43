// RUN: %tessera++ %ir %s | %summarize --names > %t.plain
// RUN: FileCheck --implicit-check-not=plain %s < %t.plain
// RUN: %tessera++ -fpolly %ir %s | %summarize --names \
// RUN:   | FileCheck --check-prefixes=CHECK,COUNTERS --implicit-check-not=plain %s
// RUN: %tessera++ -fpolly -Rpass-missed=tessera %ir %s | %summarize --names \
// RUN:   | FileCheck --check-prefixes=CHECK,COUNTERS,ALL %s

struct Matrix {
  float *data;
  float &operator()(int i, int j) { return data[i * 8 + j]; }
};

float directed(int n, float *a, float **rows, Matrix &m) {
  float sum = 0;
#pragma tile
  for (int i = 0; i < n; i++) { // CHECK: [[#@LINE]]:3 counter i
    a[2 * i] = rows[i][0];      // CHECK: [[#@LINE]]:14 access a[2 * i] of a
    // CHECK: [[#@LINE-1]]:16 access rows[i][0] of rows
    sum += m(i, 1); // CHECK: [[#@LINE]]:9 variable sum
    // CHECK: [[#@LINE-1]]:12 access m(i, 1) of m
    *(a + i) = m.data[i]; // CHECK: [[#@LINE]]:14 access *(a + i) of a
    // CHECK: [[#@LINE-1]]:16 access m.data[i] of m.data
  }
  return sum;
}

void undirected(int n, float *plain) {
  for (int k = 0; k < n; k++) // COUNTERS: [[#@LINE]]:3 counter k
    plain[k] = 0;             // ALL: [[#@LINE]]:14 access plain[k] of plain
}
