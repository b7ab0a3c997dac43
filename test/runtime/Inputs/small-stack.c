// Usage: small-stack PRODUCTS
#include "check.h"
#include <pthread.h>

static void *run(void *times) {
  // Buffers for the stack, at its limit, and for the heap.
  for (int size = 20; size < 140; size += 25)
    check_product(size, size, size, atoi(times));
  return NULL;
}

// Two threads, since generated code must be reentrant.
int main(int argc, char **argv) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  assert(pthread_attr_setstacksize(&small, 128 * 1024) == 0);
  pthread_attr_setguardsize(&small, 1 << 20);
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    assert(pthread_create(&threads[i], &small, run, argv[1]) == 0);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
}
