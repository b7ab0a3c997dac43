// Forward elimination of independent block-tridiagonal systems with 5 x 5
// blocks. The blocks are assembled in scratch arrays, and a helper solves each
// diagonal block.
#include "harness.h"

enum { ORDER = 5, MAX_LENGTH = 64 };
typedef double Block[ORDER][ORDER];

// Replaces `upper` and `vector` with their products by the inverse of
// `diagonal`.
static void solve_block(Block diagonal, Block upper, double vector[ORDER]) {
#pragma GCC unroll 5
  for (int pivot = 0; pivot < ORDER; pivot++) {
    double reciprocal = 1 / diagonal[pivot][pivot];
    for (int column = 0; column < ORDER; column++) {
      diagonal[pivot][column] *= reciprocal;
      upper[pivot][column] *= reciprocal;
    }
    vector[pivot] *= reciprocal;
#pragma GCC unroll 5
    for (int row = 0; row < ORDER; row++) {
      if (row == pivot)
        continue;
      double factor = diagonal[row][pivot];
      for (int column = 0; column < ORDER; column++) {
        diagonal[row][column] -= factor * diagonal[pivot][column];
        upper[row][column] -= factor * upper[pivot][column];
      }
      vector[row] -= factor * vector[pivot];
    }
  }
}

KERNEL void eliminate_lines(int line_count, int length,
                            const double (*state)[ORDER],
                            double (*residual)[ORDER]) {
  Block lower, diagonal, upper[MAX_LENGTH];
  for (int line = 0; line < line_count; line++)
    for (int x = 0; x < length; x++) {
      int cell = line * length + x;
      for (int row = 0; row < ORDER; row++)
        for (int column = 0; column < ORDER; column++) {
          double coupling = state[cell][row] * state[cell][column];
          lower[row][column] = -0.0625 * coupling;
          upper[x][row][column] = 0.03125 * coupling;
          diagonal[row][column] = 0.125 * coupling + (row == column);
        }
      if (x > 0)
        for (int row = 0; row < ORDER; row++)
          for (int k = 0; k < ORDER; k++) {
            residual[cell][row] -= lower[row][k] * residual[cell - 1][k];
            for (int column = 0; column < ORDER; column++)
              diagonal[row][column] -= lower[row][k] * upper[x - 1][k][column];
          }
      solve_block(diagonal, upper[x], residual[cell]);
    }
}

int main(void) {
  int line_count = extent(21, 1021), length = extent(13, 62),
      step_count = extent(1, 36);
  void *state = doubles(line_count * length * ORDER);
  void *residual = doubles(line_count * length * ORDER);
  while (timing())
    for (int step = 0; step < step_count; step++)
      eliminate_lines(line_count, length, state, residual);
}
