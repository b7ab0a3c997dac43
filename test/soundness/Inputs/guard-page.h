#include <stddef.h>
#include <sys/mman.h>

// Returns `size` zeroed bytes that end at an inaccessible page.
static void *allocate_before_guard_page(size_t size) {
  enum { GUARD_SIZE = 1 << 20 };
  size_t padded_size = (size + 65535) / 65536 * 65536;
  char *start = mmap(NULL, padded_size + GUARD_SIZE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(start + padded_size, GUARD_SIZE, PROT_NONE);
  return start + padded_size - size;
}
