// Removes the false dependences that scalars cause.
#ifndef TESSERA_MODEL_SCALARS_H
#define TESSERA_MODEL_SCALARS_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Removes statements that copy an element to itself, and all but the last
/// write of a scalar that is read only after the nest.
void eliminateDeadStores(Nest &N);

/// Maps a scalar that is live across an inner loop to the array element that it
/// is later stored to, so that tiling that loop needs no buffer.
void mapScalarsToArrayElements(Nest &N);

} // namespace tessera

#endif
