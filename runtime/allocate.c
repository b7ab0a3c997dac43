// One pair of functions for each allocator but the pool. A block is aligned to
// `alignment`, a power of two, and padded to a multiple of it. It is null if
// that overflows or the heap is exhausted. Neither function changes errno.
#include "internal.h"
#include <tessera/runtime.h>

static bool pad_size(size_t *size, size_t alignment) {
  if (__builtin_add_overflow(*size, alignment - 1, size))
    return false;
  *size &= -alignment;
  return true;
}

static void *allocate_preserving_errno(void *(*allocate)(size_t, size_t),
                                       size_t first, size_t second) {
  int saved_errno = ERRNO;
  void *memory = allocate(first, second);
  ERRNO = saved_errno;
  return memory;
}

static void release_preserving_errno(void (*release)(void *), void *memory) {
  int saved_errno = ERRNO;
  release(memory);
  ERRNO = saved_errno;
}

void *__tessera_allocate_aligned(size_t size, size_t alignment) {
  return pad_size(&size, alignment)
             ? allocate_preserving_errno(aligned_alloc, alignment, size)
             : nullptr;
}

void __tessera_release_aligned(void *memory) {
  release_preserving_errno(free, memory);
}

// The word before the aligned block holds what malloc returned.
static void *allocate_with_malloc(size_t size, size_t alignment) {
  if (__builtin_add_overflow(size, alignment + sizeof(void *), &size))
    return nullptr;
  char *block = malloc(size);
  if (!block)
    return nullptr;
  char *start = block + sizeof(void *);
  start += -(uintptr_t)start & (alignment - 1);
  ((void **)start)[-1] = block;
  return start;
}

void *__tessera_allocate_malloc(size_t size, size_t alignment) {
  return pad_size(&size, alignment)
             ? allocate_preserving_errno(allocate_with_malloc, size, alignment)
             : nullptr;
}

void __tessera_release_malloc(void *memory) {
  release_preserving_errno(free, ((void **)memory)[-1]);
}

// The program's own heap, where there is no C library and so no errno.
void *__tessera_allocate_freestanding(size_t size, size_t alignment) {
  return pad_size(&size, alignment) ? tessera_alloc(size, alignment) : nullptr;
}

void __tessera_release_freestanding(void *memory) { tessera_free(memory); }

void *__tessera_allocate_custom(size_t size, size_t alignment) {
  return allocate_preserving_errno(__tessera_allocate_freestanding, size,
                                   alignment);
}

void __tessera_release_custom(void *memory) {
  release_preserving_errno(tessera_free, memory);
}

// A freestanding program that has no allocator.
void *__tessera_allocate_none(size_t, size_t) { return nullptr; }

void __tessera_release_none(void *) {}
