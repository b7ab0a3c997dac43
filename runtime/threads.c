// Distributes the iterations of parallel and pipelined loops over a team.
#include "internal.h"

// The stages take 16 KiB of the caller's stack.
enum { max_stage_count = 256 };

// The progress of one thread of a pipeline: all iterations before `outer` are
// complete, and in that one the inner loop up to `inner`.
struct stage {
  alignas(64) int64_t outer;
  int64_t inner;
  // The stage of the previous iteration, or null in the first iteration.
  struct stage *previous;
};

typedef void chunk_body(int64_t first, int64_t last, int64_t thread_index,
                        struct stage *stage, void *context);

enum { errno_bits = 16 };

struct loop {
  chunk_body *body;
  void *context;
  int64_t first, trip_count;
  struct schedule schedule;
  // Null unless the loop is a pipeline.
  struct stage *stages;
  // The first unassigned iteration of a dynamic or guided schedule.
  int64_t next_iteration;
  // The start of the last chunk that set errno, with the value in the low
  // `errno_bits` bits. Zero if no chunk did.
  uint64_t last_error;
};

// Runs at most `length` iterations from `start`, which counts from zero.
static void run_chunk(struct loop *loop, int64_t start, int64_t length,
                      int64_t thread_index, struct stage *stage) {
  int64_t end =
      start + length < loop->trip_count ? start + length : loop->trip_count;
  volatile int *error = &ERRNO;
  *error = 0;
  loop->body(loop->first + start, loop->first + end - 1, thread_index, stage,
             loop->context);
  if (*error)
    __atomic_fetch_max(&loop->last_error,
                       (uint64_t)start << errno_bits | (uint16_t)*error,
                       __ATOMIC_RELAXED);
}

// Returns once the previous iteration has run its inner loop up to `inner`.
void __tessera_wait_for_stage(struct stage *stage, int64_t inner) {
  struct stage *previous = stage->previous;
  for (int64_t attempt = 0; previous; attempt++) {
    int64_t outer = __atomic_load_n(&previous->outer, __ATOMIC_ACQUIRE);
    if (outer >= stage->outer ||
        (outer == stage->outer - 1 &&
         __atomic_load_n(&previous->inner, __ATOMIC_ACQUIRE) >= inner))
      return;
    back_off(attempt);
  }
}

void __tessera_post_progress(struct stage *stage, int64_t inner) {
  __atomic_store_n(&stage->inner, inner, __ATOMIC_RELEASE);
}

static void run_stage(void *argument, int64_t thread_index,
                      int64_t thread_count) {
  struct loop *loop = argument;
  struct stage *stage = loop->stages + thread_index;
  for (int64_t outer = thread_index; outer < loop->trip_count;
       outer += thread_count) {
    stage->previous =
        outer ? loop->stages + (outer - 1) % thread_count : nullptr;
    __tessera_post_progress(stage, INT64_MIN);
    __atomic_store_n(&stage->outer, outer, __ATOMIC_RELEASE);
    run_chunk(loop, outer, 1, thread_index, stage);
    // Completion implies that of all earlier iterations, whose inner loops may
    // be longer.
    __tessera_wait_for_stage(stage, INT64_MAX);
    __tessera_post_progress(stage, INT64_MAX);
  }
}

static void run_static_schedule(void *argument, int64_t thread_index,
                                int64_t thread_count) {
  struct loop *loop = argument;
  int64_t length = loop->schedule.chunk_size;
  if (!length)
    length = (loop->trip_count + thread_count - 1) / thread_count;
  for (int64_t start = thread_index * length; start < loop->trip_count;
       start += thread_count * length)
    run_chunk(loop, start, length, thread_index, nullptr);
}

static void run_dynamic_schedule(void *argument, int64_t thread_index,
                                 int64_t thread_count) {
  struct loop *loop = argument;
  for (;;) {
    int64_t length = loop->schedule.chunk_size ? loop->schedule.chunk_size : 1;
    int64_t remaining_count =
        loop->trip_count -
        __atomic_load_n(&loop->next_iteration, __ATOMIC_RELAXED);
    if (loop->schedule.kind == schedule_guided &&
        remaining_count / (2 * thread_count) > length)
      length = remaining_count / (2 * thread_count);
    int64_t start =
        __atomic_fetch_add(&loop->next_iteration, length, __ATOMIC_RELAXED);
    if (start >= loop->trip_count)
      return;
    run_chunk(loop, start, length, thread_index, nullptr);
  }
}

// Leaves errno as running the chunks in order would.
static void run_loop(struct loop *loop, int64_t thread_count) {
  int saved_errno = ERRNO;
  if (loop->schedule.kind == schedule_runtime)
    __tessera_get_runtime_schedule(&loop->schedule);
  team_task *task = run_dynamic_schedule;
  if (loop->schedule.kind == schedule_static)
    task = loop->stages ? run_stage : run_static_schedule;
  __tessera_run_team(task, loop, thread_count);
  ERRNO = loop->last_error ? (uint16_t)loop->last_error : saved_errno;
}

// Runs `body` on chunks of the iterations from `first` to `last`, with thread
// indices below `thread_count`.
void __tessera_run_parallel_loop(chunk_body *body, void *context, int64_t first,
                                 int64_t last, int64_t thread_count,
                                 int64_t schedule_kind, int64_t chunk_size) {
  if (thread_count == 1 || first >= last) {
    body(first, last, 0, nullptr, context);
    return;
  }
  struct loop loop = {.body = body,
                      .context = context,
                      .first = first,
                      .trip_count = last - first + 1,
                      .schedule = {schedule_kind, chunk_size}};
  run_loop(&loop, thread_count);
}

// Assigns the iterations round-robin. `body` calls wait_for_stage and
// post_progress around each iteration of its inner loop.
void __tessera_run_pipeline(chunk_body *body, void *context, int64_t first,
                            int64_t last, int64_t thread_count) {
  struct stage stages[max_stage_count];
  if (thread_count > max_stage_count)
    thread_count = max_stage_count;
  for (int64_t index = 0; index < thread_count; index++)
    stages[index] = (struct stage){.outer = -1};
  if (thread_count == 1 || first >= last) {
    body(first, last, 0, stages, context);
    return;
  }
  struct loop loop = {.body = body,
                      .context = context,
                      .first = first,
                      .trip_count = last - first + 1,
                      .stages = stages};
  run_loop(&loop, thread_count);
}
