// What a workload's main() uses: sizes, seeded arrays and a timing loop.
// harness.c is compiled apart, so no size is known when a kernel is compiled.
#ifndef WORKLOAD_HARNESS_H
#define WORKLOAD_HARNESS_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif

#define KERNEL __attribute__((noinline))

// An extent, chosen by WORKLOAD_SIZE: "small", "large" (the default), or a
// number N, which gives the extents N, N + 1, and so on.
// It is printed as well.
int extent(int small, int large);

// Seeded arrays, already tracked. Reals lie in [-1, 1), integers in [0, limit).
double *doubles(size_t count);
float *floats(size_t count);
int *ints(size_t count, int limit);
void *bytes(size_t count);

// Adds memory to what timing() restores before each run and hashes at the end.
void track(void *data, size_t size);

// `while (timing()) kernel(...);` prints the hash, the seconds of the fastest
// run, and the KiB that the runs added to peak memory.
int timing(void);

#ifdef __cplusplus
}
#endif
#endif
