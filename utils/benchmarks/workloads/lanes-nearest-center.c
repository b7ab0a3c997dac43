// One step of vector quantization: the index of the nearest center for each
// sample, and the sum of the samples of each center.
#include "harness.h"
#include <float.h>

KERNEL void assign_samples(int sample_count, int center_count, int dimension,
                           const float *samples, const float *centers,
                           int *labels, float *totals) {
  for (int s = 0; s < sample_count; s++) {
    float best_distance = FLT_MAX;
    int best_center = 0;
    for (int c = 0; c < center_count; c++) {
      float distance = 0;
      for (int d = 0; d < dimension; d++) {
        float difference =
            samples[s * dimension + d] - centers[c * dimension + d];
        distance += difference * difference;
      }
      if (distance < best_distance) {
        best_distance = distance;
        best_center = c;
      }
    }
    labels[s] = best_center;
    for (int d = 0; d < dimension; d++)
      totals[best_center * dimension + d] += samples[s * dimension + d];
  }
}

int main(void) {
  int sample_count = extent(211, 150001), center_count = extent(11, 61),
      dimension = extent(7, 37);
  float *samples = floats(sample_count * dimension),
        *centers = floats(center_count * dimension);
  float *totals = floats(center_count * dimension);
  int *labels = ints(sample_count, 1);
  while (timing())
    assign_samples(sample_count, center_count, dimension, samples, centers,
                   labels, totals);
}
