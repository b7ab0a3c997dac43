// Usage: heap M N P [fail]. Prints the product's calls to the allocators. Link
// with --wrap for malloc, aligned_alloc and free.
#include "check.h"
#include <stdint.h>
#include <stdio.h>
#include <tessera/runtime.h>

void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *pointer);

static int fails;
static void *held;

// What malloc returns is aligned to 16 bytes and no more.
static void *allocate(const char *name, size_t size, size_t alignment) {
  printf("%s: %zu bytes at %zu\n", name, size, alignment);
  assert(!held && (alignment == 16 || size % alignment == 0));
  errno = ENOMEM;
  if (fails)
    return NULL;
  char *block = __real_aligned_alloc(8192, (size + 2 * 8192) / 8192 * 8192);
  return held = block + alignment;
}

static void release(const char *name, void *pointer) {
  printf("%s\n", name);
  assert(pointer && pointer == held);
  __real_free((void *)((uintptr_t)held & -8192));
  held = NULL;
  errno = EINVAL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  return allocate("aligned_alloc", size, alignment);
}
void *__wrap_malloc(size_t size) { return allocate("malloc", size, 16); }
void __wrap_free(void *pointer) {
  pointer == held ? release("free", pointer) : __real_free(pointer);
}
void *tessera_alloc(size_t size, size_t alignment) {
  return allocate("tessera_alloc", size, alignment);
}
void tessera_free(void *pointer) { release("tessera_free", pointer); }

int main(int argc, char **argv) {
  fails = argc > 4;
  puts("start");
  check_product(atoi(argv[1]), atoi(argv[2]), atoi(argv[3]), 1);
  assert(!held);
  puts("end");
}
