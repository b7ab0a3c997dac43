// Register tiles for loops whose order is otherwise decided.
#ifndef TESSERA_PLAN_INNERTILE_H
#define TESSERA_PLAN_INNERTILE_H

#include "polyhedral/plan/MicroKernelShape.h"
#include "polyhedral/transform/RegisterTile.h"

namespace tessera {

/// The tile's floor loops keep their order, after the other parallel loops.
RegisterTileShape getRegisterTile(const LoopNestInfo &Info,
                                  const MicroKernelShape &Choice);

applied::RegisterTile describeShape(const LoopNestInfo &Info,
                                    const MicroKernelShape &Choice);

/// Gives a register tile to the loops inside each innermost directed tile.
void tileInnermostTiles(Plan &P, const PlanContext &Context);

/// Vectorizes the loops that fill or empty a packed buffer.
void vectorizeCopy(Nest &N, unsigned Root, ArrayId Buffer,
                   const Machine &Target);

} // namespace tessera

#endif
