// Interfaces between the runtime's files.
//
// Each object gets private copies of the functions. A variable with external
// linkage is shared by all objects of an executable or shared library, which
// different releases may have compiled: increment the version in its name
// whenever its layout or protocol changes.
#ifndef TESSERA_RUNTIME_INTERNAL_H
#define TESSERA_RUNTIME_INTERNAL_H

#include "libc.h"

void *__tessera_allocate_malloc(size_t size, size_t alignment);
void __tessera_release_malloc(void *memory);

// The functions that run when the executable exits or the shared library is
// unloaded. An entry is null until there is something to release.
enum finalizer { team_finalizer, pool_finalizer, finalizer_count };
extern void (*__tessera_finalizers_v1[finalizer_count])(void);

static inline void set_finalizer(enum finalizer index, void (*function)(void)) {
  __atomic_store_n(&__tessera_finalizers_v1[index], function, __ATOMIC_RELEASE);
}

// The values are those of tessera::Scheduling.
enum schedule_kind {
  schedule_static,
  schedule_dynamic,
  schedule_guided,
  schedule_runtime
};

// A `chunk_size` of zero selects the default of the `kind`.
struct schedule {
  int64_t kind, chunk_size;
};

// The size of a processor affinity mask.
enum { affinity_word_count = 8192 / 64 };

// Sets the bits of the processors in the OpenMP library's places, if it has
// any.
void __tessera_add_openmp_processors(uint64_t mask[affinity_word_count]);
bool __tessera_is_in_openmp_region(void);
bool __tessera_is_wait_policy_passive(void);
int64_t __tessera_get_default_thread_count(void);
void __tessera_get_runtime_schedule(struct schedule *schedule);

// Calls `task` once for each `thread_index` below `thread_count`, concurrently,
// and returns when all calls have. The caller's thread has index 0.
// `thread_count` is between 1 and `max_thread_count`. May change errno.
typedef void team_task(void *argument, int64_t thread_index,
                       int64_t thread_count);
void __tessera_run_team(team_task *task, void *argument,
                        int64_t max_thread_count);

// A busy-wait loop polls this many times before it yields the processor.
enum { spin_count = 1 << 14 };

// Call after the `attempt`th failed poll of a busy-wait loop.
static inline void back_off([[maybe_unused]] int64_t attempt) {
#ifndef SYSTEM_GENERIC
  if (attempt > spin_count)
    sched_yield();
#endif
}

#endif
