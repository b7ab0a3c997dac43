// Flat loops that once crashed the compiler, hung it, or added a warning.
// RUN: %tessera -O2 -fpolly -Werror -c %s -o %t.o 2>&1 | count 0
void flip(int count, int w, int h, int stride, float *a, const float *b) {
  for (int t = 0; t < count; t++)
    a[t % (w * h) / (w * -1) * stride + t % w] += b[t / (w * h)];
}

#define REPEAT_4(statement) statement statement statement statement
void scale(unsigned m, unsigned n, unsigned x, unsigned *a, const unsigned *b) {
  REPEAT_4(REPEAT_4(REPEAT_4(x *= x;)))
  for (unsigned t = 0; t < m * n; t++)
    a[t / n * 100 + t % n] = b[t % n] + t * x;
}

void unroll(int n, int stride, float *restrict a, const float *restrict b) {
#pragma clang loop unroll(full)
  for (int t = 0; t < 64; t++)
    a[t / n * stride + t % n] = b[t];
}

// The range starts in mid-row, and each of its four digits has a constant
// radix.
void sum_shares(unsigned short (*a)[8][3], const double *b, const double *c) {
  for (int i = 0; i < 37; i++)
    for (int share = 0; share < 3; share++)
      for (long t = 12288L * share / 3; t < 12288L * (share + 1) / 3; t++) {
        long plane = t / 1536, row = (t - plane * 1536) / 512;
        long column = (t - plane * 1536 - row * 512) / 16;
        int k = plane, j = column;
        int l = t - plane * 1536 - row * 512 - column * 16;
        unsigned o = row;
        a[i][k][o] +=
            (int)(b[(j * 3 + o) * 16 + l] - c[((i * 16 + l) * 8 + k) * 32 + j]);
      }
}
