// A sum that is vectorized by hand keeps one partial sum for each lane in a
// local array. A register tile needs them as scalars.
#ifndef TESSERA_TRANSFORM_PARTIALSUMS_H
#define TESSERA_TRANSFORM_PARTIALSUMS_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Replaces each small privatized array of partial sums with scalars, by fully
/// unrolling the loops that index it. Keeps the execution order. Returns
/// whether `N` changed.
bool scalarizePartialSums(Nest &N);

} // namespace tessera

#endif
