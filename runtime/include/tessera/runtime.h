/* What a program built with -fpolly-allocator=custom must define. */
#ifndef TESSERA_RUNTIME_H
#define TESSERA_RUNTIME_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns `size` bytes at a multiple of `alignment`, or null to make the
   original loops run. `alignment` is a power of two that divides `size`. */
void *tessera_alloc(size_t size, size_t alignment);

/* Releases what tessera_alloc returned. `pointer` is never null. */
void tessera_free(void *pointer);

#ifdef __cplusplus
}
#endif

#endif
