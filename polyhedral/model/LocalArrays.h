// Local arrays whose lifetimes start or end inside a nest.
#ifndef TESSERA_MODEL_LOCALARRAYS_H
#define TESSERA_MODEL_LOCALARRAYS_H

#include "polyhedral/find/Region.h"
#include "polyhedral/model/Nest.h"

namespace tessera {

/// All local arrays that a kernel accesses are live during its call. Rejects
/// `N` if that prevents large arrays from sharing a stack slot.
void requireSharedStackSlots(const Nest &N, const Region &R);

} // namespace tessera

#endif
