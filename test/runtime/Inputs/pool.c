// Usage: pool SCENARIO. Runs product.c with the default allocator. Link with
// --wrap for mmap and munmap.
#include "check.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

void *__real_mmap(void *, size_t, int, int, int, off_t);
int __real_munmap(void *, size_t);

static atomic_long map_count, mapped_bytes;
static bool mmap_fails;

void *__wrap_mmap(void *address, size_t size, int protection, int flags,
                  int file, off_t offset) {
  map_count++;
  errno = ENOMEM;
  if (mmap_fails)
    return MAP_FAILED;
  mapped_bytes += size;
  return __real_mmap(address, size, protection, flags, file, offset);
}

int __wrap_munmap(void *address, size_t size) {
  mapped_bytes -= size;
  return __real_munmap(address, size);
}

enum { N = 96, THREAD_COUNT = 40 };
static double ones[N * N], result[N * N];
static sigjmp_buf jump_target;
static volatile sig_atomic_t signal_count;

// Async-signal-safe, unlike check_product.
static void check_small_product(double *product) {
  memset(product, 0, sizeof result);
  multiply(N, N, N, ones, ones, product);
  for (int index = 0; index < N * N; index++)
    assert(product[index] == N);
}

static void start_timer(void (*handler)(int), int microseconds) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, nullptr);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, microseconds}},
            nullptr);
}

static void multiply_in_handler(int) {
  static double handler_result[N * N];
  check_small_product(handler_result);
  signal_count++;
}

// The handler interrupts malloc, or a nest whose buffer it must not reuse.
static void test_signal_handler(void) {
  for (int count = 0; count < 200; count++) {
    start_timer(multiply_in_handler, 1 + count);
    while (signal_count == count) {
      void *volatile block = malloc(2000 + 100 * count);
      free(block);
      if (count % 2)
        check_product(N, N, N, 1);
    }
  }
}

static void jump_from_handler(int) { siglongjmp(jump_target, 1); }

// There are more jumps than the pool has slots.
static void test_longjmp(void) {
  for (volatile int count = 0; count < 3000; count++)
    if (!sigsetjmp(jump_target, 1)) {
      start_timer(jump_from_handler, 1 + count % 50);
      for (;;)
        multiply(N, N, N, ones, ones, result);
    }
  assert(map_count == 1);
  // Only a kernel would allocate a larger buffer.
  check_product(200, 200, 200, 1);
  assert(map_count == 2);
}

static void *run_products(void *) {
  for (int size = 60; size < 140; size += 10)
    check_product(size, size, size, 1);
  return nullptr;
}

static void test_threads(void) {
  pthread_t threads[THREAD_COUNT];
  for (int index = 0; index < THREAD_COUNT; index++)
    assert(!pthread_create(&threads[index], nullptr, run_products, nullptr));
  for (int index = 0; index < THREAD_COUNT; index++)
    pthread_join(threads[index], nullptr);
  assert(map_count > 0);
}

static void test_reuse(void) {
  mmap_fails = true;
  check_product(N, N, N, 1);
  assert(map_count == 1);
  mmap_fails = false;
  for (int size = 150; size > 60; size -= 10)
    check_product(size, size, size, 1);
  assert(map_count == 2 && mapped_bytes > 0);
}

// With tiles as large as the operands, the buffer exceeds 32 MiB.
static void test_large_buffer(void) {
  check_product(8, 2200, 2200, 1);
  assert(map_count == 1 && mapped_bytes == 0);
}

int main(int, char **argv) {
  for (int index = 0; index < N * N; index++)
    ones[index] = 1;
  if (!strcmp(argv[1], "signal-handler"))
    test_signal_handler();
  else if (!strcmp(argv[1], "longjmp"))
    test_longjmp();
  else if (!strcmp(argv[1], "threads"))
    test_threads();
  else if (!strcmp(argv[1], "reuse"))
    test_reuse();
  else if (!strcmp(argv[1], "large-buffer"))
    test_large_buffer();
  else
    abort();
}
