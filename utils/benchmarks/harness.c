#include "harness.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double budget_seconds = 0.25;

static struct Block {
  unsigned char *data, *saved;
  size_t size;
} *blocks;
static size_t block_count;

static uint32_t random_bits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 32);
}

static void *checked(void *memory) {
  if (!memory) {
    fputs("workload: out of memory\n", stderr);
    exit(2);
  }
  return memory;
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

// The high-water mark of resident memory. Unlike ru_maxrss, it does not start
// at the parent's.
static long peak_kib(void) {
  FILE *status = fopen("/proc/self/status", "r");
  char line[256];
  long kib = 0;
  while (fgets(line, sizeof line, status))
    sscanf(line, "VmHWM: %ld", &kib);
  fclose(status);
  return kib;
}

int extent(int small, int large) {
  static int calls;
  const char *size = getenv("WORKLOAD_SIZE");
  int chosen = size && !strcmp(size, "small") ? small : large;
  if (size && atoi(size))
    chosen = atoi(size) + calls++;
  printf("%d ", chosen);
  return chosen;
}

void track(void *data, size_t size) {
  blocks = checked(realloc(blocks, (block_count + 1) * sizeof *blocks));
  blocks[block_count++] = (struct Block){data, NULL, size};
}

static void *tracked(size_t size) {
  void *data = checked(malloc(size ? size : 1));
  track(data, size);
  return data;
}

double *doubles(size_t count) {
  double *a = tracked(count * sizeof *a);
  for (size_t i = 0; i < count; i++)
    a[i] = random_bits() / 2147483648.0 - 1;
  return a;
}

float *floats(size_t count) {
  float *a = tracked(count * sizeof *a);
  for (size_t i = 0; i < count; i++)
    a[i] = (random_bits() >> 8) / 8388608.0f - 1;
  return a;
}

int *ints(size_t count, int limit) {
  int *a = tracked(count * sizeof *a);
  for (size_t i = 0; i < count; i++)
    a[i] = random_bits() % limit;
  return a;
}

void *bytes(size_t count) {
  unsigned char *a = tracked(count);
  for (size_t i = 0; i < count; i++)
    a[i] = random_bits() >> 24;
  return a;
}

static uint64_t hash_blocks(void) {
  uint64_t hash = 14695981039346656037u;
  for (struct Block *b = blocks; b < blocks + block_count; b++)
    for (size_t i = 0; i < b->size; i++)
      hash = (hash ^ b->data[i]) * 1099511628211u;
  return hash;
}

int timing(void) {
  static double first_start, start, best = 1e30;
  static long kib_before;
  double stop = now();
  if (start == 0) {
    for (struct Block *b = blocks; b < blocks + block_count; b++)
      b->saved = memcpy(checked(malloc(b->size + 1)), b->data, b->size);
    kib_before = peak_kib();
    first_start = now();
  } else {
    if (stop - start < best)
      best = stop - start;
    if (stop - first_start > budget_seconds || getenv("WORKLOAD_ONCE")) {
      printf("%016llx %.9f %ld\n", (unsigned long long)hash_blocks(), best,
             peak_kib() - kib_before);
      return 0;
    }
    for (struct Block *b = blocks; b < blocks + block_count; b++)
      memcpy(b->data, b->saved, b->size);
  }
  start = now();
  return 1;
}
