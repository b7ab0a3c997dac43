// What a test that goes through %compare includes. See compare.py.
#ifndef HARNESS_H
#define HARNESS_H

#include <stdint.h>

#ifndef ELEMENT
#define ELEMENT double
#endif
typedef ELEMENT Element;

// Each array is WIDTH x WIDTH, and each size is at most 100.
enum { WIDTH = 128 };
typedef Element Row[WIDTH];
typedef void Kernel(int m, int n, int p, Row *a, Row *b, Row *c);

#ifdef __cplusplus
extern "C" {
#endif
void add_kernel(const char *name, Kernel *kernel);
// A permutation of 0 to WIDTH - 1.
extern int shuffled[WIDTH];
// Adds to what the two builds must agree on, in the order of the calls.
void record(long value);
#ifdef __cplusplus
}
#endif

// A function with a nest that Tessera must transform.
#define KERNEL(name)                                                           \
  Kernel name;                                                                 \
  __attribute__((constructor)) static void add_##name(void) {                  \
    add_kernel(#name, name);                                                   \
  }                                                                            \
  void name(int m, int n, int p, Row *a, Row *b, Row *c)

// A function that it must leave as written.
#define AS_WRITTEN(name) KERNEL(name)

#endif
