// A reduction of truncated terms, such as population counts of 64-bit words,
// would truncate every vector that it adds. Integer addition is modular, so
// truncating the total is equivalent.
#ifndef TESSERA_TRANSFORM_ACCUMULATORWIDENING_H
#define TESSERA_TRANSFORM_ACCUMULATORWIDENING_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Widens the register accumulators of each such reduction to the type of its
/// terms.
void widenAccumulators(Nest &N);

} // namespace tessera

#endif
