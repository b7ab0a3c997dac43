// Decides whether a kernel may use the AMX tile registers.
#include "libc.h"

// The compiler defines this as STTILECFG, which writes 64 bytes.
void __tessera_store_tile_configuration(void *configuration);

enum { SYS_arch_prctl = 158, ARCH_REQ_XCOMP_PERM = 0x1023 };
enum { XFEATURE_XTILEDATA = 18 };
enum permission { not_requested, granted, denied };

int __tessera_amx_permission_v1 = not_requested;

// Linux enables the tile registers only for a process that has requested them.
static bool request_permission(void) {
  int permission =
      __atomic_load_n(&__tessera_amx_permission_v1, __ATOMIC_RELAXED);
  if (permission == not_requested) {
    int saved_errno = ERRNO;
    permission = syscall(SYS_arch_prctl, (long)ARCH_REQ_XCOMP_PERM,
                         (long)XFEATURE_XTILEDATA)
                     ? denied
                     : granted;
    ERRNO = saved_errno;
    __atomic_store_n(&__tessera_amx_permission_v1, permission,
                     __ATOMIC_RELAXED);
  }
  return permission == granted;
}

// A kernel overwrites the configuration and the tiles, so it may run only while
// the thread has none. The first byte is the palette, which is zero then.
[[gnu::noinline]] int64_t __tessera_can_use_amx(void) {
  if (!request_permission())
    return false;
  uint8_t configuration[64];
  __tessera_store_tile_configuration(configuration);
  return configuration[0] == 0;
}
