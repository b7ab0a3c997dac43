// The destructor of each object that uses the buffer pool or the thread team.
#include "internal.h"

void (*__tessera_finalizers_v1[finalizer_count])(void);

// This runs even on a processor that lacks the object's target features, so the
// work is left to the copy of the runtime that acquired the resource.
void __tessera_finalize(void) {
  for (int index = 0; index < finalizer_count; index++) {
    void (*finalizer)(void) =
        __atomic_load_n(&__tessera_finalizers_v1[index], __ATOMIC_ACQUIRE);
    if (finalizer) {
      set_finalizer(index, nullptr);
      finalizer();
    }
  }
}
