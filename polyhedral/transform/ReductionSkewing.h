// A scatter reduction such as `c[i + j] += a[i] * b[j]` has no loop in which
// the accumulator's address is invariant.
#ifndef TESSERA_TRANSFORM_REDUCTIONSKEWING_H
#define TESSERA_TRANSFORM_REDUCTIONSKEWING_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Skews the loops of the deepest statement under `Root` to create such a loop,
/// preserving the execution order. Returns whether the statement is a scatter
/// reduction.
bool skewScatterReduction(Nest &N, unsigned Root);

} // namespace tessera

#endif
