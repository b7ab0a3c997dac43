// For a system whose mmap and POSIX threads the runtime does not know: buffers
// come from malloc, and parallel loops run on the caller's thread.
#include "internal.h"

void *__tessera_allocate_pool(size_t size, size_t alignment) {
  return __tessera_allocate_malloc(size, alignment);
}

void __tessera_release_pool(void *memory) { __tessera_release_malloc(memory); }

int64_t __tessera_get_thread_count(int64_t) { return 1; }

void __tessera_get_runtime_schedule(struct schedule *schedule) {
  *schedule = (struct schedule){.kind = schedule_static};
}

void __tessera_run_team(team_task *task, void *argument, int64_t) {
  task(argument, 0, 1);
}
