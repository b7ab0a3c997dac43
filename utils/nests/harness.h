// How a generated file describes its programs to harness.c.
#ifndef TESSERA_NESTS_HARNESS_H
#define TESSERA_NESTS_HARNESS_H

enum { MaxArrays = 16, MaxCases = 11, SizeCount = 4 };
// The valid indices of an Entry's slots. print_indirection.py relies on them.
enum { FirstSlot = -64, SlotEnd = 4096 };

struct Array {
  // An index into ALL_TYPES of c_types.py.
  int type;
  int written, has_row_pointers, dominant_diagonal;
};

// In elements. Arrays with the same region share memory.
struct Placement {
  long rows, columns, stride;
  int region;
  long offset;
};

// The distribution of the initial array elements.
enum Inputs {
  SignedInputs,
  PositiveInputs,
  // Multiples of 0.25, with zeros of both signs.
  TiedInputs,
  // Some are NaNs, infinities, subnormal, or near the limits of exp and expf.
  SpecialInputs,
  InputsCount
};

struct Case {
  int number;
  long sizes[SizeCount];
  int ends_at_guard_page, allocation_fails, inputs, slots_alias;
  unsigned long hash_seed;
  // In bytes that are allocated at once; 0 for no limit.
  long memory_limit;
  struct Placement placements[MaxArrays];
};

// slots and cell serve an Indirection of program.py. cell is 8 bytes for the
// value to load, or null if the kernel is to load from slots.
typedef unsigned long Entry(const long *sizes, void **arrays,
                            const long *strides, unsigned long hash_seed,
                            void *slots, void *cell);

enum ErrnoCheck { CompareDomainError, CompareErrno, IgnoreErrno };

struct Program {
  Entry *reference, *tested;
  int checks_exceptions, needs_fma;
  // The byte that fills the slots, or -1 if they are unused.
  int slot_poison;
  int array_count;
  struct Array arrays[MaxArrays];
  int case_count;
  struct Case cases[MaxCases];
  enum ErrnoCheck errno_check;
};

extern const struct Program programs[];
extern const int program_count;

#endif
