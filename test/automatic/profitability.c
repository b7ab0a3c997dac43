// The cost model keeps the source's loops where a plan would lose, and takes a
// plain interchange where that is all there is to gain.
// RUN: %compare %s -fpolly -O3 -march=native
#include "harness.h"

enum { FIELD_COUNT = 5, CELL_COUNT = WIDTH / FIELD_COUNT };
typedef Element CellRow[CELL_COUNT][FIELD_COUNT];

// Each lane would gather and scatter five fields for two multiply-adds.
AS_WRITTEN(interleaved_fields) {
  CellRow *cells = (CellRow *)c;
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n / FIELD_COUNT; x++) {
      Element *cell = cells[y][x];
      Element first = cell[0], second = cell[1], last = cell[4];
      cell[0] = last;
      cell[1] = 0.8 * first - 0.6 * second;
      cell[4] = cell[3];
      cell[3] = -cell[2];
      cell[2] = 0.6 * first + 0.8 * second;
    }
}

// LLVM unrolls and vectorizes the loop over the fields.
AS_WRITTEN(loop_over_fields) {
  CellRow *cells = (CellRow *)c, *updates = (CellRow *)a;
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n / FIELD_COUNT; x++)
      for (int field = 0; field < FIELD_COUNT; field++)
        cells[y][x][field] += updates[y][x][field];
}

// PLAN: interchanged the loops (row x column)
KERNEL(integer_sum_by_columns) {
  unsigned (*values)[2 * WIDTH] = (void *)a, *total = (void *)c;
  for (int column = 0; column < n; column++)
    for (int row = 0; row < m; row++)
      *total += values[row][column];
}

// PLAN: removed manual tiling
KERNEL(integer_sum_in_strips) {
  unsigned (*values)[2 * WIDTH] = (void *)a, *total = (void *)c;
  for (int first = 0; first < n; first += 4)
    for (int row = 0; row < m; row++)
      for (int column = first; column < first + 4 && column < n; column++)
        *total += values[row][column];
}

// LLVM reloads the operands after each store, which may alias them.
// PLAN: a register tile of 4 x
KERNEL(batch_of_4x4_products) {
  Element(*left)[4][4] = (void *)a, (*right)[4][4] = (void *)b,
  (*products)[4][4] = (void *)c;
  for (int index = 0; index < m; index++)
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 4; j++)
        for (int k = 0; k < 4; k++)
          products[index][i][j] += left[index][i][k] * right[index][k][j];
}

// Each product's loads would wait for the masked store of the previous one.
AS_WRITTEN(batch_of_3x3_updates) {
  Element(*left)[3][3] = (void *)a, (*right)[3][3] = (void *)b,
  (*products)[3][3] = (void *)c;
  for (int index = 0; index < m; index++)
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 3; j++)
        for (int k = 0; k < 3; k++)
          products[index][i][j] += left[index][i][k] * right[index][k][j];
}

// Its six columns need the masks of AVX-512.
#ifdef __AVX512F__
// PLAN: a register tile
KERNEL(batch_of_small_products) {
  Element(*left)[6][6] = (void *)a, (*right)[6][6] = (void *)b,
  (*products)[6][6] = (void *)c;
  for (int index = 0; index < m; index++)
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 6; j++)
        for (int k = 0; k < 6; k++)
          products[index][i][j] += left[index][i][k] * right[index][k][j];
}

// PLAN: a register tile of 3 x 4
KERNEL(batch_of_3x3_products) {
  Element(*left)[3][3] = (void *)a, (*right)[3][3] = (void *)b,
  (*products)[3][3] = (void *)c;
  for (int index = 0; index < m; index++)
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 3; j++) {
        Element sum = 0;
        for (int k = 0; k < 3; k++)
          sum += left[index][i][k] * right[index][k][j];
        products[index][i][j] = sum;
      }
}
#endif
