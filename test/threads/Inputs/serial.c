// Usage: serial SCENARIO [ARGUMENT]. Each scenario is a program that does not
// expect nests.c to use threads.
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void multiply_function(int n, double *c, const double *a,
                               const double *b);
multiply_function multiply;
void divide_extended(int n, const long double *in, long double *out);

enum { N = 256, MATRIX_BYTES = N * N * sizeof(double), TIMEOUT_SECONDS = 60 };
static double ones[N * N];
static double result[N * N];

static int count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(tasks));)
    count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

static void check_product(multiply_function *function, double *product) {
  memset(product, 0, MATRIX_BYTES);
  function(N, product, ones, ones);
  for (int index = 0; index < N * N; index++)
    assert(product[index] == N);
}

static void start_workers(void) {
  check_product(multiply, result);
  assert(count_threads() > 1);
}

static void test_x87_rounding(void) {
  enum { COUNT = 1 << 22 };
  static long double in[COUNT], out[COUNT];
  for (int index = 0; index < COUNT; index++)
    in[index] = 1;
  fesetround(FE_UPWARD);
  divide_extended(COUNT, in, out);
  assert(count_threads() > 1);
  long double rounded_up = out[0];
  fesetround(FE_DOWNWARD);
  divide_extended(COUNT, in, out);
  for (int index = 0; index < COUNT; index++)
    assert(out[index] < rounded_up);
}

// Only the last element overflows, and a worker computes it.
static void test_exception_flags(void) {
  static double factors[N * N];
  factors[N * N - 1] = DBL_MAX;
  feclearexcept(FE_ALL_EXCEPT);
  multiply(N, result, factors, factors);
  assert(count_threads() > 1);
  assert(fetestexcept(FE_ALL_EXCEPT) == (FE_OVERFLOW | FE_INEXACT));
  feclearexcept(FE_ALL_EXCEPT);
  start_workers();
  assert(!fetestexcept(FE_OVERFLOW));

  enum { COUNT = 1 << 22 };
  static long double in[COUNT], out[COUNT];
  in[COUNT - 1] = 1;
  feclearexcept(FE_ALL_EXCEPT);
  divide_extended(COUNT, in, out);
  assert(fetestexcept(FE_ALL_EXCEPT) == FE_INEXACT);
}

static void test_fork(pid_t (*fork_function)(void)) {
  start_workers();
  if (!fork_function()) {
    alarm(TIMEOUT_SECONDS);
    start_workers();
    exit(0);
  }
  int status;
  wait(&status);
  assert(status == 0);
  start_workers();
}

static void test_blocked_signal(void) {
  start_workers();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  kill(getpid(), SIGTERM);
  start_workers();
  sigpending(&signals);
  assert(sigismember(&signals, SIGTERM));
}

static sigjmp_buf jump_target;
static void jump_from_handler(int) { siglongjmp(jump_target, 1); }

// A worker that outlived the jump would corrupt the next product.
static void test_longjmp(void) {
  signal(SIGALRM, jump_from_handler);
  for (volatile int count = 1; count <= 50; count++) {
    if (!sigsetjmp(jump_target, 1)) {
      ualarm(20 * count, 0);
      for (;;)
        multiply(N, result, ones, ones);
    }
    start_workers();
  }
}

// Runs inside the parallel loop, where SIGTERM must still end the process.
static void unprotect_page(int, siginfo_t *info, void *) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  assert(sigismember(&blocked, SIGTERM) == (gettid() != getpid()));
  mprotect((void *)((size_t)info->si_addr & -getpagesize()), getpagesize(),
           PROT_READ | PROT_WRITE);
}

static void test_fault_handler(void) {
  signal(SIGTERM, SIG_DFL);
  sigaction(SIGSEGV,
            &(struct sigaction){.sa_sigaction = unprotect_page,
                                .sa_flags = SA_SIGINFO},
            nullptr);
  double *product = mmap(nullptr, MATRIX_BYTES, PROT_READ,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  multiply(N, product, ones, ones);
  assert(count_threads() > 1 && product[N * N - 1] == N);
}

static void test_creation_failure(void) {
  setrlimit(RLIMIT_AS, &(struct rlimit){200 << 20, RLIM_INFINITY});
  check_product(multiply, result);
  setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
  assert(count_threads() < atoi(getenv("OMP_NUM_THREADS")));
}

static void *run_products(void *) {
  double *product = malloc(MATRIX_BYTES);
  for (int count = 0; count < 5; count++)
    check_product(multiply, product);
  free(product);
  return nullptr;
}

static void test_concurrent_callers(void) {
  enum { THREAD_COUNT = 4 };
  pthread_t threads[THREAD_COUNT];
  for (int index = 0; index < THREAD_COUNT; index++)
    assert(!pthread_create(&threads[index], nullptr, run_products, nullptr));
  for (int index = 0; index < THREAD_COUNT; index++)
    pthread_join(threads[index], nullptr);
}

static void *multiply_until_cancelled(void *) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
  for (;;)
    multiply(N, result, ones, ones);
}

// Reaches no cancellation point while the request is pending.
static void *return_with_pending_cancellation(void *value) {
  start_workers();
  pthread_cancel(pthread_self());
  return value;
}

// A worker that outlived the cancelled thread would keep the process alive.
static void test_cancellation(void) {
  for (int count = 0; count < 10; count++) {
    pthread_t thread;
    void *value;
    pthread_create(&thread, nullptr, return_with_pending_cancellation, ones);
    pthread_join(thread, &value);
    assert(value == ones);
    pthread_create(&thread, nullptr, multiply_until_cancelled, nullptr);
    usleep(10000);
    pthread_cancel(thread);
    pthread_join(thread, &value);
    assert(value == PTHREAD_CANCELED);
  }
  pthread_exit(nullptr);
}

static long count_mapped_pages(void) {
  FILE *file = fopen("/proc/self/statm", "r");
  long count;
  assert(fscanf(file, "%ld", &count) == 1);
  fclose(file);
  return count;
}

static void test_dlclose(const char *path) {
  long first_page_count = 0;
  for (int count = 0; count < 10; count++) {
    void *library = dlopen(path, RTLD_NOW);
    check_product(dlsym(library, "multiply"), result);
    assert(count_threads() > 1);
    dlclose(library);
    // A joined thread stays in /proc for a moment.
    while (count_threads() > 1)
      sched_yield();
    if (!first_page_count)
      first_page_count = count_mapped_pages();
  }
  assert(count_mapped_pages() == first_page_count);
  test_fork(fork);
}

int main(int, char **argv) {
  alarm(TIMEOUT_SECONDS);
  for (int index = 0; index < N * N; index++)
    ones[index] = 1;
  const char *scenario = argv[1];
  if (!strcmp(scenario, "count")) {
    check_product(multiply, result);
    assert(count_threads() == atoi(argv[2]));
  } else if (!strcmp(scenario, "pthread-exit")) {
    start_workers();
    pthread_exit(nullptr);
  } else if (!strcmp(scenario, "x87-rounding")) {
    test_x87_rounding();
  } else if (!strcmp(scenario, "exception-flags")) {
    test_exception_flags();
  } else if (!strcmp(scenario, "cancellation")) {
    test_cancellation();
  } else if (!strcmp(scenario, "fork")) {
    test_fork(fork);
    test_fork(_Fork);
  } else if (!strcmp(scenario, "blocked-signal")) {
    test_blocked_signal();
  } else if (!strcmp(scenario, "longjmp")) {
    test_longjmp();
  } else if (!strcmp(scenario, "fault-handler")) {
    test_fault_handler();
  } else if (!strcmp(scenario, "creation-failure")) {
    test_creation_failure();
  } else if (!strcmp(scenario, "concurrent-callers")) {
    test_concurrent_callers();
  } else if (!strcmp(scenario, "dlclose")) {
    test_dlclose(argv[2]);
  } else {
    abort();
  }
}
