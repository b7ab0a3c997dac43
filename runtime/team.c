// A team of persistent POSIX threads, which runs one task at a time. A program
// that was written to be serial must not notice them: they take no asynchronous
// signal, and keep no process alive.
#include "internal.h"
#include "signals.h"

// The compiler defines these for its target. They transfer the floating-point
// control registers: rounding, precision, flush-to-zero and exception masks.
uint64_t __tessera_get_float_mode(void);
void __tessera_set_float_mode(uint64_t mode);
// These transfer the exception flags, without a trap. Setting the mode discards
// the flags of a worker's earlier tasks.
uint64_t __tessera_get_float_flags(void);
void __tessera_add_float_flags(uint64_t flags);

enum {
  max_team_size = 1024,
  // An idle worker yields this often, about a millisecond, and then sleeps.
  yield_count = 4096,
};

struct team {
  // A generation number in the high half, and in the low half the number of
  // threads that run `task`. A thread count of zero makes the workers exit.
  alignas(64) uint64_t command;
  team_task *task;
  void *argument;
  uint64_t float_mode;
  // Whether a waiting thread sleeps at once. On an oversubscribed machine, each
  // yield would cost it a time slice.
  bool is_passive;

  // The workers that have not finished `task`.
  alignas(64) int64_t pending_count;
  // The floating-point exception flags of those that have.
  uint64_t float_flags;

  // Bit n is set if signal n need not be deferred while a task runs.
  alignas(64) uint32_t exempt_signals;
  // The process ID of the thread that uses the team, so that a lock inherited
  // through fork counts as free. It protects the fields below.
  int lock;
  // The process in which the workers and synchronization objects exist.
  int process_id;
  bool has_fork_handler, has_exit_key;
  pthread_key_t exit_key;
  pthread_mutex_t mutex;
  // Signals a new `command`, and for a passive team a `pending_count` of zero.
  pthread_cond_t state_changed;
  // OMP_PROC_BIND binds the creating thread to one place, which workers would
  // inherit. They take this mask instead, unless it is empty.
  uint64_t affinity[affinity_word_count];
  int64_t worker_count;
  pthread_t workers[max_team_size - 1];
} __tessera_team_v1;
static struct team *const team = &__tessera_team_v1;

static uint64_t replace_low_half(uint64_t word, uint32_t low_half) {
  return word >> 32 << 32 | low_half;
}

static uint64_t load_command(void) {
  return __atomic_load_n(&team->command, __ATOMIC_ACQUIRE);
}

static void publish_command(uint32_t thread_count) {
  uint64_t command =
      replace_low_half(load_command() + (UINT64_C(1) << 32), thread_count);
  pthread_mutex_lock(&team->mutex);
  __atomic_store_n(&team->command, command, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&team->mutex);
  pthread_cond_broadcast(&team->state_changed);
}

// Returns the current command once its generation differs from `previous`'s.
static uint64_t wait_for_command(uint64_t previous) {
  uint64_t command;
  int64_t attempt_count = team->is_passive ? 0 : spin_count + yield_count;
  for (int64_t attempt = 0; attempt < attempt_count; attempt++) {
    if ((command = load_command()) >> 32 != previous >> 32)
      return command;
    back_off(attempt);
  }
  pthread_mutex_lock(&team->mutex);
  while ((command = load_command()) >> 32 == previous >> 32)
    pthread_cond_wait(&team->state_changed, &team->mutex);
  pthread_mutex_unlock(&team->mutex);
  return command;
}

static void finish_task(void) {
  if (__atomic_sub_fetch(&team->pending_count, 1, __ATOMIC_RELEASE) ||
      !team->is_passive)
    return;
  // The caller holds the mutex from its test of the count until it sleeps.
  pthread_mutex_lock(&team->mutex);
  pthread_mutex_unlock(&team->mutex);
  pthread_cond_broadcast(&team->state_changed);
}

// `argument` has the generation at the worker's creation in its high half, and
// the thread index in its low half.
static void *run_worker(void *argument) {
  uint64_t command = (uintptr_t)argument;
  uint32_t thread_index = (uint32_t)command;
#ifdef SYSTEM_LINUX
  sched_setaffinity(0, sizeof team->affinity, team->affinity);
#endif
  for (;;) {
    command = wait_for_command(command);
    uint32_t thread_count = (uint32_t)command;
    if (!thread_count)
      return nullptr;
    if (thread_index < thread_count) {
      __tessera_set_float_mode(team->float_mode);
      team->task(team->argument, thread_index, thread_count);
      __atomic_fetch_or(&team->float_flags, __tessera_get_float_flags(),
                        __ATOMIC_RELAXED);
      finish_task();
    }
  }
}

static bool try_lock_team(int process_id) {
  return __atomic_exchange_n(&team->lock, process_id, __ATOMIC_ACQUIRE) !=
         process_id;
}

static void unlock_team(void) {
  __atomic_store_n(&team->lock, 0, __ATOMIC_RELEASE);
}

// Returns the previous value. `setter` is pthread_setcancelstate or
// pthread_setcanceltype, and may be null.
static int set_cancel_option(int (*setter)(int, int *), int value) {
  int previous = value;
  if (setter)
    setter(value, &previous);
  return previous;
}

// Process IDs detect a fork that runs no handlers, but can be reused.
static void reset_after_fork(void) {
  team->process_id = 0;
  unlock_team();
}

// Does nothing while a task runs: its caller stops the workers when it exits.
static void stop_workers(bool deletes_exit_key) {
  int process_id = getpid();
  if (!try_lock_team(process_id))
    return;
  if (team->process_id == process_id) {
    publish_command(0);
    // pthread_join is a cancellation point.
    int cancel_state =
        set_cancel_option(pthread_setcancelstate, PTHREAD_CANCEL_DISABLE);
    for (int64_t index = 0; index < team->worker_count; index++)
      pthread_join(team->workers[index], nullptr);
    set_cancel_option(pthread_setcancelstate, cancel_state);
    pthread_cond_destroy(&team->state_changed);
    pthread_mutex_destroy(&team->mutex);
    team->process_id = 0;
  }
  if (deletes_exit_key && team->has_exit_key) {
    pthread_key_delete(team->exit_key.value);
    team->has_exit_key = false;
  }
  unlock_team();
}

// A process ends when its last thread does, so idle workers must not remain.
static void handle_thread_exit(void *) { stop_workers(false); }

static void finalize_team(void) { stop_workers(true); }

// Returns false if the C library is out of resources.
static bool initialize_team(int process_id) {
  set_finalizer(team_finalizer, finalize_team);
  if (!team->has_fork_handler)
    team->has_fork_handler =
        !pthread_atfork(nullptr, nullptr, reset_after_fork);
  if (!team->has_exit_key)
    team->has_exit_key =
        !pthread_key_create(&team->exit_key, handle_thread_exit);
  if (!team->has_fork_handler || !team->has_exit_key ||
      pthread_mutex_init(&team->mutex, nullptr))
    return false;
  if (pthread_cond_init(&team->state_changed, nullptr)) {
    pthread_mutex_destroy(&team->mutex);
    return false;
  }
  __tessera_add_openmp_processors(team->affinity);
  team->is_passive = __tessera_is_wait_policy_passive();
  team->worker_count = 0;
  team->process_id = process_id;
  return true;
}

// Creates workers until there are `worker_count` or pthread_create fails.
static void create_workers(int64_t worker_count) {
  // A thread inherits its creator's signal mask.
  sigset_t signal_mask;
  block_signals(0, &signal_mask);
  for (; team->worker_count < worker_count; team->worker_count++) {
    uintptr_t argument =
        replace_low_half(load_command(), team->worker_count + 1);
    if (pthread_create(&team->workers[team->worker_count], nullptr, run_worker,
                       (void *)argument))
      break;
  }
  restore_signals(&signal_mask);
}

// Returns how many threads are available, the caller included.
static int64_t prepare_team(int process_id, int64_t max_thread_count) {
  if ((team->process_id != process_id && !initialize_team(process_id)) ||
      pthread_setspecific(team->exit_key.value, team))
    return 1;
  if (team->worker_count + 1 < max_thread_count)
    create_workers(max_thread_count - 1);
  return team->worker_count < max_thread_count ? team->worker_count + 1
                                               : max_thread_count;
}

static bool has_pending_workers(void) {
  return __atomic_load_n(&team->pending_count, __ATOMIC_ACQUIRE);
}

static void wait_for_workers(void) {
  if (!team->is_passive) {
    for (int64_t attempt = 0; has_pending_workers(); attempt++)
      back_off(attempt);
    return;
  }
  // pthread_cond_wait is a cancellation point.
  int cancel_state =
      set_cancel_option(pthread_setcancelstate, PTHREAD_CANCEL_DISABLE);
  pthread_mutex_lock(&team->mutex);
  while (has_pending_workers())
    pthread_cond_wait(&team->state_changed, &team->mutex);
  pthread_mutex_unlock(&team->mutex);
  set_cancel_option(pthread_setcancelstate, cancel_state);
}

static void run_task(team_task *task, void *argument, int64_t thread_count) {
  team->task = task;
  team->argument = argument;
  team->float_mode = __tessera_get_float_mode();
  team->float_flags = 0;
  __atomic_store_n(&team->pending_count, thread_count - 1, __ATOMIC_RELAXED);
  publish_command(thread_count);
  task(argument, 0, thread_count);
  wait_for_workers();
  __tessera_add_float_flags(team->float_flags);
}

[[gnu::noinline]] void __tessera_run_team(team_task *task, void *argument,
                                          int64_t max_thread_count) {
  // Defer signals and cancellation: after a longjmp or unwinding, the workers
  // would still be writing to the arrays and reading the caller's stack frame.
  sigset_t signal_mask;
  block_signals(__atomic_load_n(&team->exempt_signals, __ATOMIC_RELAXED),
                &signal_mask);
  // Restoring the state instead of the type would cancel the thread too, but
  // glibc 2.36 would not set its result to PTHREAD_CANCELED.
  int cancel_type =
      set_cancel_option(pthread_setcanceltype, PTHREAD_CANCEL_DEFERRED);
  int process_id = getpid();
  int64_t thread_count = 1;
  if (try_lock_team(process_id)) {
    thread_count = prepare_team(process_id, max_thread_count);
    if (thread_count > 1)
      run_task(task, argument, thread_count);
    unlock_team();
  }
  set_cancel_option(pthread_setcanceltype, cancel_type);
  restore_signals(&signal_mask);
  if (thread_count == 1)
    task(argument, 0, 1);
}

// Returns a bit for each of the usual requests to terminate or stop that has
// its default action, and so can take effect in the middle of a task.
static uint32_t find_exempt_signals(void) {
  uint32_t signals = 1u << SIGHUP | 1u << SIGINT | 1u << SIGQUIT |
                     1u << SIGALRM | 1u << SIGTERM | 1u << SIGTSTP;
  for (uint32_t remaining = signals; remaining; remaining &= remaining - 1) {
    int number = __builtin_ctz(remaining);
    // The handler is in one of the first two words, and SIG_DFL is null. The
    // second may be the mask instead, to which signal() adds `number`.
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) || action.words[0] ||
        action.words[1] & ~(UINT64_C(1) << (number - 1)))
      signals &= ~(1u << number);
  }
  return signals;
}

// Starts a nest, and returns the maximum number of threads for its loops. A
// `requested_count` of zero selects the default.
[[gnu::noinline]] int64_t __tessera_get_thread_count(int64_t requested_count) {
  int saved_errno = ERRNO;
  int64_t count = __tessera_is_in_openmp_region() ? 1
                  : requested_count ? requested_count
                                    : __tessera_get_default_thread_count();
  if (count > 1)
    __atomic_store_n(&team->exempt_signals, find_exempt_signals(),
                     __ATOMIC_RELAXED);
  ERRNO = saved_errno;
  return count < max_team_size ? count : max_team_size;
}
