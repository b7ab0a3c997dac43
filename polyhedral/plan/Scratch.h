// Arrays and scalars that are private to the iterations of a loop.
#ifndef TESSERA_PLAN_SCRATCH_H
#define TESSERA_PLAN_SCRATCH_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// The loop, from `Root` inward, whose iterations each have a private array
/// that the deepest statement accesses.
std::optional<unsigned> findScratchOwner(Nest &N, unsigned Root);

} // namespace tessera

#endif
