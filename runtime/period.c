// The independence test for iterations that interleave, as the columns of a
// matrix do. Memory is divided into cells of one stride, so each iteration uses
// the cells after those of the previous one. If the first iteration's cells are
// a multiple of a period apart, as many iterations as that period has cells are
// independent.
#include <stdint.h>

static int64_t compute_remainder(int64_t dividend, int64_t divisor) {
  int64_t remainder = dividend % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

// Returns the period in bytes after an access of `size` bytes, at `offset` from
// the first cell. A `period` of 0 means that no other cell has been used, and a
// negative one that an access has crossed the end of a cell.
int64_t __tessera_merge_period(int64_t period, int64_t offset, int64_t size,
                               int64_t cell_size) {
  if (period < 0 || size < 0 || size > cell_size || offset == INT64_MIN)
    return -1;
  if (period)
    offset = compute_remainder(offset, period);
  if (offset >= 0 && offset <= cell_size - size)
    return period;
  int64_t offset_in_cell = compute_remainder(offset, cell_size);
  if (offset_in_cell > cell_size - size)
    return -1;
  uint64_t distance = (uint64_t)offset - offset_in_cell;
  uint64_t divisor = offset < 0 ? -distance : distance;
  for (uint64_t other = period; other;) {
    uint64_t remainder = divisor % other;
    divisor = other;
    other = remainder;
  }
  return (int64_t)divisor;
}
