// Removes manual tiling from the source's loops.

#ifndef TESSERA_TRANSFORM_UNTILE_H
#define TESSERA_TRANSFORM_UNTILE_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Removes the loop `Id` if it only selects a tile of an inner loop, which then
/// iterates over all tiles. Returns whether it was removed.
bool untileLoop(Nest &N, unsigned Id);

} // namespace tessera

#endif
