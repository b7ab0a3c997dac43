// The nests that serial.c runs on threads.

void divide_extended(int n, const long double *restrict in,
                     long double *restrict out) {
#pragma tessera parallelize_thread
  for (int i = 0; i < n; i++)
    out[i] = in[i] / 3;
}

void multiply(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
