// Runs both builds of each program on the same memory and compares the bits.
// Usage: harness [FIRST-PROGRAM]
// It prints the program, case and build before each call and exits at the first
// failure, so the last such line locates a crash or a mismatch.
#include "harness.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum Type { Double, Float, Long, Int = 4, TypeCount = 10 };
static const size_t type_sizes[TypeCount] = {8, 4, 8, 8, 4, 4, 2, 2, 1, 1};

enum { RegionBytes = 1 << 28, PoolLength = 10007, SecondsPerProgram = 20 };

// Address space of which only the pages in use are accessible.
static struct Region {
  char *start, *expected;
  size_t used_bytes, mapped_bytes;
  int type, written;
} regions[MaxArrays];

enum { SlotBytes = (SlotEnd - FirstSlot) * 8 };
enum { TrappingExceptions = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

// The first index is a Case's inputs.
static char pools[InputsCount][TypeCount][PoolLength * 8];
static char *slots, *expected_slots, *cell;
static size_t page_bytes;
static const struct Case *current_case;
static _Atomic long live_bytes, live_allocations, exceeded_memory_limit;

// A signaling NaN as a double, and as a float in its lower half, so that
// arithmetic on uninitialized padding raises FE_INVALID.
static void poison_memory(void *memory, size_t size) {
  for (size_t index = 0; index < size / 8; index++)
    ((uint64_t *)memory)[index] = 0x7ff45a5a7fa05a5a;
}

__attribute__((noinline)) static void poison_stack(void) {
  uint64_t frame[(128 << 10) / 8];
  poison_memory(frame, sizeof frame);
  __asm__ volatile("" : : "r"(frame) : "memory");
}

// Precedes each block from tessera_alloc.
struct BlockHeader {
  void *allocation;
  size_t size;
};

// For -fpolly-allocator=custom.
void *tessera_alloc(size_t size, size_t alignment) {
  long limit = current_case->memory_limit;
  if ((live_bytes += size) > limit && limit)
    exceeded_memory_limit = 1;
  if (current_case->allocation_fails || exceeded_memory_limit) {
    live_bytes -= size;
    return NULL;
  }
  live_allocations++;
  size_t header_bytes =
      (sizeof(struct BlockHeader) + alignment - 1) & -alignment;
  char *allocation = aligned_alloc(alignment, header_bytes + size);
  struct BlockHeader *header =
      (struct BlockHeader *)(allocation + header_bytes) - 1;
  *header = (struct BlockHeader){allocation, size};
  poison_memory(header + 1, size);
  return header + 1;
}

void tessera_free(void *pointer) {
  const struct BlockHeader *header = (struct BlockHeader *)pointer - 1;
  live_allocations--;
  live_bytes -= header->size;
  free(header->allocation);
}

static double choose_special_value(void) {
  static const double values[] = {NAN,   INFINITY, 0,     1,      88.7, 103.9,
                                  709.7, 745.1,    1e-40, 1e-310, 3e38, 1e300};
  double value = values[lrand48() % (sizeof values / sizeof *values)];
  return lrand48() % 2 ? value : -value;
}

static void fill_pool(enum Inputs inputs, int type) {
  int positive = inputs == PositiveInputs;
  for (int index = 0; index < PoolLength; index++) {
    int is_zero = lrand48() % 32 == 0;
    double real =
        positive ? 0.5 + drand48() / 2 : (2 * drand48() - 1) * !is_zero;
    if (inputs == TiedInputs)
      real = trunc(real * 4) / 4;
    else if (inputs == SpecialInputs && lrand48() % 16 == 0)
      real = choose_special_value();
    float single = real;
    int64_t integer = positive
                          ? 1 + lrand48() % 15
                          : ((uint64_t)mrand48() << 32 ^ mrand48()) * !is_zero;
    // arithmetic.py relies on this bound.
    if (type == Long || type == Int)
      integer %= 16;
    const void *value = type == Double  ? (void *)&real
                        : type == Float ? (void *)&single
                                        : (void *)&integer;
    memcpy(pools[inputs][type] + index * type_sizes[type], value,
           type_sizes[type]);
  }
}

static void *reserve_region(int protection) {
  return mmap(NULL, RegionBytes, protection,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void protect_region(const struct Region *region, int protection) {
  if (mprotect(region->start, region->mapped_bytes, protection)) {
    perror("harness: mprotect");
    exit(2);
  }
}

static void map_regions(const struct Program *program,
                        const struct Case *test_case) {
  for (int index = 0; index < program->array_count; index++)
    regions[index].used_bytes = regions[index].written = 0;
  for (int index = 0; index < program->array_count; index++) {
    const struct Placement *placement = &test_case->placements[index];
    struct Region *region = &regions[placement->region];
    long count = placement->rows ? (placement->rows - 1) * placement->stride +
                                       placement->columns
                                 : 0;
    region->type = program->arrays[index].type;
    region->written |= program->arrays[index].written;
    size_t end = (placement->offset + count) * type_sizes[region->type];
    if (end > region->used_bytes)
      region->used_bytes = end;
  }
  for (int index = 0; index < program->array_count; index++) {
    struct Region *region = &regions[index];
    protect_region(region, PROT_NONE);
    region->mapped_bytes = (region->used_bytes + page_bytes - 1) & -page_bytes;
    protect_region(region, PROT_READ | PROT_WRITE);
  }
}

static char *get_first_element(const struct Case *test_case, int array) {
  const struct Placement *placement = &test_case->placements[array];
  const struct Region *region = &regions[placement->region];
  size_t slack = region->mapped_bytes - region->used_bytes;
  return region->start + (test_case->ends_at_guard_page ? slack : 0) +
         placement->offset * type_sizes[region->type];
}

static void fill_region(int index) {
  const struct Region *region = &regions[index];
  const char *pool = pools[current_case->inputs][region->type];
  size_t size = type_sizes[region->type], skipped = index * 613 * size;
  for (size_t filled_bytes = 0; filled_bytes < region->mapped_bytes;
       skipped = 0) {
    size_t chunk = PoolLength * size - skipped;
    if (chunk > region->mapped_bytes - filled_bytes)
      chunk = region->mapped_bytes - filled_bytes;
    memcpy(region->start + filled_bytes, pool + skipped, chunk);
    filled_bytes += chunk;
  }
}

// Odd rows are stored in reverse order, so that the table is not affine.
static long get_row_position(const struct Array *array, long row, long rows) {
  return array->has_row_pointers && row % 2 ? (rows & ~1l) - row : row;
}

static void strengthen_diagonal(const struct Array *array,
                                const struct Placement *placement, char *data) {
  for (long row = 0; row < placement->rows && row < placement->columns; row++) {
    long index =
        get_row_position(array, row, placement->rows) * placement->stride + row;
    if (array->type == Double)
      ((double *)data)[index] += placement->rows + 2;
    else if (array->type == Float)
      ((float *)data)[index] += placement->rows + 2;
  }
}

static void fill_regions(const struct Program *program,
                         const struct Case *test_case, int written_only) {
  for (int index = 0; index < program->array_count; index++)
    if (regions[index].written || !written_only)
      fill_region(index);
  for (int index = 0; index < program->array_count; index++) {
    const struct Placement *placement = &test_case->placements[index];
    if (program->arrays[index].dominant_diagonal &&
        (regions[placement->region].written || !written_only))
      strengthen_diagonal(&program->arrays[index], placement,
                          get_first_element(test_case, index));
  }
}

static char **create_row_table(const struct Array *array,
                               const struct Placement *placement, char *data) {
  char **rows = malloc(placement->rows * sizeof *rows);
  for (long row = 0; row < placement->rows; row++)
    rows[row] = data + get_row_position(array, row, placement->rows) *
                           placement->stride * type_sizes[array->type];
  return rows;
}

static int is_nan(int type, const char *element) {
  return type == Double ? isnan(*(const double *)element)
                        : type == Float && isnan(*(const float *)element);
}

static void require(int condition, const char *message) {
  if (!condition) {
    printf("differs: %s\n", message);
    exit(1);
  }
}

static void compare_region(const struct Case *test_case, int index) {
  const struct Region *region = &regions[index];
  if (!memcmp(region->start, region->expected, region->mapped_bytes))
    return;
  size_t size = type_sizes[region->type];
  for (size_t byte = 0; byte < region->mapped_bytes; byte += size) {
    const char *actual = region->start + byte,
               *expected = region->expected + byte;
    if (memcmp(actual, expected, size) &&
        !(is_nan(region->type, actual) && is_nan(region->type, expected))) {
      printf("differs: element %ld of array %d\n",
             (actual - get_first_element(test_case, index)) / (long)size,
             index);
      exit(1);
    }
  }
}

struct Outcome {
  unsigned long counters;
  int error_number, exceptions;
};

// A checked subscript must be below its extent minus a margin.
long check_margin, check_margins[1 << 20];
static jmp_buf check_handler;
static unsigned long failed_check;

_Noreturn void fail_check(long index) {
  failed_check = ~(unsigned long)index;
  longjmp(check_handler, 1);
}

// In a third of the cases, the last index fails, or one of the first.
static void set_check_margins(unsigned long seed) {
  enum { FailingIndexCount = 7 };
  check_margin = seed % 3 == 0;
  for (unsigned index = 0; index < FailingIndexCount; index++)
    check_margins[index] =
        check_margin && seed % FailingIndexCount == index ? 1l << 30 : 0;
}

// Each row has a span for each size. One row is shorter where a check fails.
enum { RowSpanCount = 1 << 14 };
struct RowSpan {
  const short *begin, *end;
} row_spans[RowSpanCount][SizeCount];

static void set_row_spans(const struct Case *test_case) {
  static const short elements[1 << 20];
  long size_sum = 64;
  for (int index = 0; index < SizeCount; index++)
    size_sum += test_case->sizes[index];
  for (long row = 0; row < RowSpanCount && row < 4 * size_sum; row++)
    for (int index = 0; index < SizeCount; index++) {
      long length = test_case->sizes[index] / (check_margins[row] ? 2 : 1);
      row_spans[row][index] = (struct RowSpan){elements, elements + length};
    }
}

static int get_compared_errno(const struct Program *program) {
  if (program->errno_check == IgnoreErrno)
    return 0;
  return program->errno_check == CompareErrno ? errno : errno == EDOM;
}

static struct Outcome call_entry(Entry *entry, const struct Program *program,
                                 void **arrays, const long *strides) {
  const struct Case *test_case = current_case;
  if (program->slot_poison >= 0)
    memset(slots, program->slot_poison, SlotBytes);
  poison_stack();
  errno = 0;
  feclearexcept(FE_ALL_EXCEPT);
  set_check_margins(test_case->hash_seed);
  set_row_spans(test_case);
  if (setjmp(check_handler))
    return (struct Outcome){failed_check, get_compared_errno(program),
                            fetestexcept(TrappingExceptions)};
  unsigned long counters =
      entry(test_case->sizes, arrays, strides, test_case->hash_seed,
            slots - FirstSlot * 8, test_case->slots_alias ? NULL : cell);
  return (struct Outcome){counters, get_compared_errno(program),
                          fetestexcept(TrappingExceptions)};
}

static int can_run(const struct Program *program) {
#ifdef __x86_64__
  if (program->needs_fma)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
  return 1;
}

static void run_case(int number, const struct Case *test_case) {
  const struct Program *program = &programs[number];
  int count = program->array_count;
  void *arrays[MaxArrays];
  long strides[MaxArrays];
  printf("program %d case %d reference\n", number, test_case->number);
  current_case = test_case;
  map_regions(program, test_case);
  fill_regions(program, test_case, 0);
  for (int index = 0; index < count; index++) {
    const struct Array *array = &program->arrays[index];
    arrays[index] = get_first_element(test_case, index);
    if (array->has_row_pointers)
      arrays[index] =
          create_row_table(array, &test_case->placements[index], arrays[index]);
    strides[index] = test_case->placements[index].stride;
    if (!regions[index].written)
      protect_region(&regions[index], PROT_READ);
  }

  struct Outcome expected =
      call_entry(program->reference, program, arrays, strides);
  if (program->slot_poison >= 0)
    memcpy(expected_slots, slots, SlotBytes);
  for (int index = 0; index < count; index++)
    if (regions[index].written)
      memcpy(regions[index].expected, regions[index].start,
             regions[index].mapped_bytes);

  printf("program %d case %d tested\n", number, test_case->number);
  fill_regions(program, test_case, 1);
  struct Outcome actual = call_entry(program->tested, program, arrays, strides);
  require(actual.counters == expected.counters, "the counters' final values");
  require(actual.error_number == expected.error_number, "errno");
  require(!program->checks_exceptions || expected.exceptions ||
              !actual.exceptions,
          "a floating-point exception was raised");
  require(program->slot_poison < 0 || !memcmp(slots, expected_slots, SlotBytes),
          "the slots");
  require(!exceeded_memory_limit, "the buffers exceed the memory limit");
  require(live_allocations == 0, "a buffer was not freed");
  for (int index = 0; index < count; index++) {
    if (regions[index].written)
      compare_region(test_case, index);
    if (program->arrays[index].has_row_pointers)
      free(arrays[index]);
  }
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  page_bytes = sysconf(_SC_PAGESIZE);
  for (int inputs = 0; inputs < InputsCount; inputs++)
    for (int type = 0; type < TypeCount; type++)
      fill_pool(inputs, type);
  slots = malloc(SlotBytes);
  expected_slots = malloc(SlotBytes);
  cell = malloc(8);
  for (int index = 0; index < MaxArrays; index++) {
    regions[index].start = (char *)reserve_region(PROT_NONE) + page_bytes;
    regions[index].expected = reserve_region(PROT_READ | PROT_WRITE);
  }
  for (int index = argc > 1 ? atoi(argv[1]) : 0; index < program_count;
       index++) {
    if (!can_run(&programs[index]))
      continue;
    alarm(SecondsPerProgram);
    for (int test_case = 0; test_case < programs[index].case_count; test_case++)
      run_case(index, &programs[index].cases[test_case]);
  }
}
