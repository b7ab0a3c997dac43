// A callee's nest is planned once, where it stands, if the loop around the call
// cannot join it.
// RUN: %tessera -O2 -fpolly -fpolly-report -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=': in '
void show(const float *y);

// CHECK: in 'multiply': transformed the nest
void multiply(int n, float *y, const float *a, const float *x) {
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}

// CHECK: in 'layers': transformed the nest
void layers(int count, int n, float *y, float *a, float *x) {
  for (int layer = 0; layer < count; layer++) {
    multiply(n, y, a, x);
    multiply(n, x, a, y);
    show(x);
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[i] += a[j * n + i];
}
