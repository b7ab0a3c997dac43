// Finds skews and shifts that make all dependence distances along one dimension
// non-negative.

#ifndef TESSERA_DEPENDENCES_DISTANCES_H
#define TESSERA_DEPENDENCES_DISTANCES_H

#include "polyhedral/dependences/Dependences.h"

namespace tessera {

/// Adds to each statement's entry in `Positions` a multiple of the variable of
/// the loop at `Cursor` and a per-statement shift, both minimal. Returns the
/// skew factor, or nullopt if the dependence distances are too large.
std::optional<int64_t>
skewToNonNegativeDistances(const Nest &N, const Dependences &Deps,
                           const LoopCursor &Cursor,
                           std::vector<isl::pw_aff> &Positions);

} // namespace tessera

#endif
