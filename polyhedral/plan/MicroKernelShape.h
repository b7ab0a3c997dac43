// Selects a register tile's loops and shape.
#ifndef TESSERA_PLAN_MICROKERNELSHAPE_H
#define TESSERA_PLAN_MICROKERNELSHAPE_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

/// Returns the arrays that will be packed for a tile on the levels of a shape.
using PackingFunction =
    llvm::function_ref<llvm::SmallVector<ArrayId>(const MicroKernelShape &)>;

/// Returns the best shape for each choice of loops, cheapest first, without
/// cache blocks. The levels are those of the first of `Bodies`. The caller must
/// check legality.
std::vector<TiledSchedule>
rankRegisterTiles(llvm::ArrayRef<const BodyCost *> Bodies,
                  const PlanContext &Context, PackingFunction GetPackedArrays);

} // namespace tessera

#endif
