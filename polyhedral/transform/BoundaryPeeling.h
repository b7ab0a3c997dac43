// Boundary peeling: a clamped or periodic subscript is affine except at the
// ends of a row.
#ifndef TESSERA_TRANSFORM_BOUNDARYPEELING_H
#define TESSERA_TRANSFORM_BOUNDARYPEELING_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Peels the boundary iterations of the rows under `Root` into separate loops,
/// preserving the execution order. Returns whether any were peeled.
bool peelBoundaries(Nest &N, unsigned Root);

} // namespace tessera

#endif
