// What the runtime uses of the C library. It is built without the library's
// headers, so that its bitcode suits every 64-bit architecture. SYSTEM_BSD
// covers FreeBSD and Darwin.
#ifndef TESSERA_RUNTIME_LIBC_H
#define TESSERA_RUNTIME_LIBC_H

#include <stddef.h>
#include <stdint.h>

void *aligned_alloc(size_t alignment, size_t size);
void *malloc(size_t size);
void free(void *pointer);

// The compiler substitutes the C library's name for this function.
int *__tessera_get_errno_address(void);
// Volatile, as the optimizer assumes that allocators do not write errno.
#define ERRNO (*(volatile int *)__tessera_get_errno_address())

#ifndef SYSTEM_GENERIC

#ifdef SYSTEM_LINUX
enum { MAP_ANONYMOUS = 0x20, SIG_BLOCK = 0, SIG_SETMASK = 2 };
enum { SIGBUS = 7, SIGTSTP = 20, SIGSYS = 31 };
#else
enum { MAP_ANONYMOUS = 0x1000, SIG_BLOCK = 1, SIG_SETMASK = 3 };
enum { SIGBUS = 10, SIGSYS = 12, SIGTSTP = 18 };
#endif
enum { PROT_READ = 1, PROT_WRITE = 2, MAP_PRIVATE = 2 };
enum { SIGHUP = 1, SIGINT = 2, SIGQUIT = 3, SIGILL = 4, SIGTRAP = 5 };
enum { SIGFPE = 8, SIGSEGV = 11, SIGALRM = 14, SIGTERM = 15 };
#define MAP_FAILED ((void *)-1)

// Each type is at least as large as in any supported C library.
typedef struct {
  uint64_t words[16];
} sigset_t, pthread_mutex_t, pthread_cond_t;
struct sigaction {
  uint64_t words[32];
};
typedef void *pthread_t;
// Only Darwin's keys have 64 bits, and it is little-endian.
typedef union {
  uint32_t value;
  uint64_t storage;
} pthread_key_t;

char *getenv(const char *name);
int getpid(void);
int sched_yield(void);
void *mmap(void *address, size_t size, int protection, int flags, int file,
           int64_t offset);
int munmap(void *address, size_t size);

int sigfillset(sigset_t *set);
int sigdelset(sigset_t *set, int number);
int sigaction(int number, const struct sigaction *action,
              struct sigaction *previous);

int pthread_atfork(void (*prepare)(void), void (*parent)(void),
                   void (*child)(void));
int pthread_create(pthread_t *thread, const void *attributes,
                   void *(*start)(void *), void *argument);
int pthread_join(pthread_t thread, void **result);
// Android lacks these. On Darwin, whose constants differ, the compiler
// replaces each weak declaration with null.
[[gnu::weak]] int pthread_setcancelstate(int state, int *previous);
[[gnu::weak]] int pthread_setcanceltype(int type, int *previous);
enum { PTHREAD_CANCEL_DEFERRED = 0, PTHREAD_CANCEL_DISABLE = 1 };
int pthread_key_create(pthread_key_t *key, void (*destructor)(void *));
int pthread_key_delete(uint64_t key);
int pthread_setspecific(uint64_t key, const void *value);
int pthread_mutex_init(pthread_mutex_t *mutex, const void *attributes);
int pthread_mutex_destroy(pthread_mutex_t *mutex);
int pthread_mutex_lock(pthread_mutex_t *mutex);
int pthread_mutex_unlock(pthread_mutex_t *mutex);
int pthread_cond_init(pthread_cond_t *condition, const void *attributes);
int pthread_cond_destroy(pthread_cond_t *condition);
int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
int pthread_cond_broadcast(pthread_cond_t *condition);

#ifdef SYSTEM_LINUX
long syscall(long number, ...);
int sched_getaffinity(int process, size_t size, uint64_t *mask);
int sched_setaffinity(int process, size_t size, const uint64_t *mask);
// Equivalent on Linux, and needs no libpthread before glibc 2.32.
#define pthread_sigmask sigprocmask
#else
enum { SC_NPROCESSORS_ONLN = 58 };
long sysconf(int name);
#endif
int pthread_sigmask(int operation, const sigset_t *set, sigset_t *previous);

#endif // SYSTEM_GENERIC

#endif
