// On AArch64 the form of an innermost loop decides whether Clang fuses the
// multiply-adds of a sum, so such a loop is not decoded.
// RUN: %tessera --target=aarch64-linux-gnu -O2 -fpolly -Rpass=tessera -c %s \
// RUN:   -o %t.o -Xclang -verify=both
// RUN: %tessera --target=x86_64-linux-gnu -O2 -fpolly -Rpass=tessera -c %s \
// RUN:   -o %t.o -Xclang -verify=both,x86

float sum_products(int count, int n, const float *a, const float *b) {
  float sum = 0;
  // x86-remark@+1 {{decoded 't' into 2 loops}}
  for (int t = 0; t < count; t++)
    sum += a[t] * b[t % n];
  return sum;
}

void scale_rows(int count, int n, float *a, const float *b) {
  // both-remark@+1 {{decoded 't' into 2 loops}}
  for (int t = 0; t < count; t++)
    a[t] = a[t] * b[t / n] + 1;
}
