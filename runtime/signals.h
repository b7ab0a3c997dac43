// Signal masks for code that a handler must not interrupt.
#ifndef TESSERA_RUNTIME_SIGNALS_H
#define TESSERA_RUNTIME_SIGNALS_H

#include "libc.h"

// Blocks all signals except those whose bit is set in `exempt_signals` and
// those that an instruction raises, which would be fatal if blocked.
static inline void block_signals(uint32_t exempt_signals, sigset_t *previous) {
  exempt_signals |= 1u << SIGILL | 1u << SIGTRAP | 1u << SIGBUS | 1u << SIGFPE |
                    1u << SIGSEGV | 1u << SIGSYS;
  sigset_t blocked;
  sigfillset(&blocked);
  for (; exempt_signals; exempt_signals &= exempt_signals - 1)
    sigdelset(&blocked, __builtin_ctz(exempt_signals));
  pthread_sigmask(SIG_BLOCK, &blocked, previous);
}

static inline void restore_signals(const sigset_t *previous) {
  pthread_sigmask(SIG_SETMASK, previous, nullptr);
}

#endif
