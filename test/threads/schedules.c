// OMP_SCHEDULE applies with and without an OpenMP library. The output has the
// thread that ran each of the first iterations.
// RUN: %tessera -O2 -Werror -fpolly-scheduling=runtime -fpolly-num-threads=2 -c %s -o %t.o
// RUN: %clang %t.o -o %t && %clang %t.o -Wl,--no-as-needed -lgomp -o %t.gomp
// RUN: env OMP_SCHEDULE=static %t | grep -x 00000000
// RUN: env OMP_SCHEDULE=static,2 %t | grep -x 00110011
// RUN: env OMP_SCHEDULE=static,2 %t.gomp | grep -x 00110011
// RUN: env 'OMP_SCHEDULE=Monotonic: STATIC , 3' %t | grep -x 00011100
// RUN: env OMP_SCHEDULE=dynamic,4 %t | grep -xE '(0000|1111){2}'
// RUN: env OMP_SCHEDULE=guided,4 %t | grep -xE '0{8}|1{8}'
// RUN: env OMP_SCHEDULE=invalid %t | grep -x 00000000
#include <stdio.h>

enum { COUNT = 1 << 22 };
static _Thread_local char is_worker = 1;
static char thread_of[COUNT];

// The attribute hides from the compiler that the result depends on the thread.
__attribute__((const, noinline, weak)) char get_thread(int iteration) {
  return '0' + is_worker;
}

int main(void) {
  *(volatile char *)&is_worker = 0;
#pragma tessera parallelize_thread
  for (int i = 0; i < COUNT; i++)
    thread_of[i] = get_thread(i);
  printf("%.8s\n", thread_of);
}
