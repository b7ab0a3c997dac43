// The common space in which the sweeps of a stencil are aligned and skewed.
#ifndef TESSERA_PLAN_GRID_H
#define TESSERA_PLAN_GRID_H

#include "polyhedral/transform/PositionTiling.h"

namespace tessera {

/// The position of each statement under `Cursor` in a grid of `Rank`
/// dimensions: the element that it writes. A scalar takes that of the next
/// statement.
Result<std::vector<BlockDim>> mapToGrid(Nest &N, const LoopCursor &Cursor,
                                        unsigned Rank);

} // namespace tessera

#endif
