// The overlap test for arrays behind tables of row pointers. Rows of different
// arrays interleave in the heap, so it sorts the written rows and looks each
// other row up among them.
#include <stddef.h>
#include <stdint.h>

// `count` rows, each from `low` up to `high` bytes after its pointer. The
// pointers lie `stride` bytes apart. Without a table the one pointer is null.
struct tessera_span {
  const char *table;
  int64_t count, stride, low, high, written;
};

struct row {
  uintptr_t low, high;
};

enum { max_stack_rows = 256 };

static struct row get_row(const struct tessera_span *span, int64_t index) {
  uintptr_t start = 0;
  if (span->table)
    __builtin_memcpy(&start, span->table + index * span->stride, sizeof start);
  return (struct row){start + span->low, start + span->high};
}

static void sift_down(struct row *rows, size_t index, size_t count) {
  struct row sifted = rows[index];
  for (size_t child; (child = 2 * index + 1) < count; index = child) {
    child += child + 1 < count && rows[child].low < rows[child + 1].low;
    if (rows[child].low <= sifted.low)
      break;
    rows[index] = rows[child];
  }
  rows[index] = sifted;
}

static void sort_rows(struct row *rows, size_t count) {
  for (size_t index = count / 2; index-- > 0;)
    sift_down(rows, index, count);
  while (count-- > 1) {
    struct row greatest = rows[0];
    rows[0] = rows[count];
    rows[count] = greatest;
    sift_down(rows, 0, count);
  }
}

static bool are_sorted_and_disjoint(const struct row *rows, size_t count) {
  for (size_t index = 1; index < count; index++)
    if (rows[index].low < rows[index - 1].high)
      return false;
  return true;
}

static bool overlaps_any_row(const struct row *rows, size_t count,
                             struct row other) {
  if (!count || other.high <= rows->low || other.low >= rows[count - 1].high)
    return false;
  // Find the last row that starts before the other ends.
  for (size_t half; (half = count / 2); count -= half)
    rows += rows[half].low < other.high ? half : 0;
  return rows->high > other.low;
}

static bool are_rows_disjoint(const struct tessera_span *spans, size_t count,
                              struct row *rows) {
  size_t written_count = 0;
  for (const struct tessera_span *s = spans; s < spans + count; s++)
    for (int64_t index = 0; s->written && index < s->count; index++)
      rows[written_count++] = get_row(s, index);
  // Rows that were allocated in a loop are usually in order already.
  if (!are_sorted_and_disjoint(rows, written_count)) {
    sort_rows(rows, written_count);
    if (!are_sorted_and_disjoint(rows, written_count))
      return false;
  }
  for (const struct tessera_span *s = spans; s < spans + count; s++)
    for (int64_t index = 0; !s->written && index < s->count; index++)
      if (overlaps_any_row(rows, written_count, get_row(s, index)))
        return false;
  return true;
}

// Nonzero if no written row overlaps any other row. Zero too if there is no
// memory for the test. Not inlined, as the caller may hold an allocation and
// the pool permits one for each stack frame.
[[gnu::noinline]] int64_t
__tessera_are_spans_disjoint(const struct tessera_span *spans, size_t count,
                             void *(*allocate)(size_t, size_t),
                             void (*release)(void *)) {
  size_t written_count = 0;
  for (const struct tessera_span *s = spans; s < spans + count; s++)
    written_count += s->written ? s->count : 0;
  struct row stack_rows[max_stack_rows];
  if (written_count <= max_stack_rows)
    return are_rows_disjoint(spans, count, stack_rows);
  size_t bytes;
  if (__builtin_mul_overflow(written_count, sizeof(struct row), &bytes))
    return false;
  struct row *heap_rows = allocate(bytes, sizeof(struct row));
  if (!heap_rows)
    return false;
  bool result = are_rows_disjoint(spans, count, heap_rows);
  release(heap_rows);
  return result;
}
