// Column means, centring, then the symmetric covariance matrix.
#include "harness.h"

KERNEL void covariance(int samples, int features, double *x, double *mean,
                       double *cov) {
  for (int f = 0; f < features; f++) {
    double total = 0;
    for (int s = 0; s < samples; s++)
      total += x[s * features + f];
    mean[f] = total / samples;
  }
  for (int s = 0; s < samples; s++)
    for (int f = 0; f < features; f++)
      x[s * features + f] -= mean[f];
  for (int f = 0; f < features; f++)
    for (int g = 0; g <= f; g++) {
      double total = 0;
      for (int s = 0; s < samples; s++)
        total += x[s * features + f] * x[s * features + g];
      cov[f * features + g] = cov[g * features + f] = total / samples;
    }
}

int main(void) {
  int samples = extent(75, 1301), features = extent(43, 903);
  double *x = doubles(samples * features), *mean = doubles(features),
         *cov = doubles(features * features);
  while (timing())
    covariance(samples, features, x, mean, cov);
}
