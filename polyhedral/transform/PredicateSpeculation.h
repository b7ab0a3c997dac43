// A matrix product that skips zero factors has predicated accesses, which
// cannot be promoted or packed. On dense data the predicate is always true.
#ifndef TESSERA_TRANSFORM_PREDICATESPECULATION_H
#define TESSERA_TRANSFORM_PREDICATESPECULATION_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Makes the original loops run if the operation `Failed` is true in any
/// iteration of `Check`, which must read only data that the nest does not
/// write.
void addRuntimeCheck(Nest &N, Statement Check, OpId Failed);

/// Removes the predicate of the deepest statement under `Root`, and adds a
/// run-time check that it is always true. The predicate must read only data
/// that the nest does not write, and be invariant in the innermost loop so that
/// the check is cheap. Returns whether there was such a predicate.
bool speculatePredicate(Nest &N, unsigned Root);

} // namespace tessera

#endif
