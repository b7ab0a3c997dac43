// OMP_PROC_BIND binds the initial thread. Workers may use all of OpenMP's places.
// RUN: %tessera -O2 -Werror -fopenmp -fpolly-num-threads=2 %s -o %t
// RUN: env OMP_PROC_BIND=true OMP_PLACES=threads %t
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>

enum { COUNT = 64 };
static int processor_counts[COUNT];

// The attribute lets the directive's legality check pass.
__attribute__((const, noinline, weak)) int count_processors(int iteration) {
  cpu_set_t processors;
  sched_getaffinity(0, sizeof processors, &processors);
  return CPU_COUNT(&processors);
}

int main(void) {
#pragma omp parallel
  processor_counts[omp_get_thread_num() % COUNT] = 0;
#pragma tessera parallelize_thread
  for (int i = 0; i < COUNT; i++)
    processor_counts[i] = count_processors(i);
  return processor_counts[0] != 1 ||
         processor_counts[COUNT - 1] != omp_get_num_places();
}
