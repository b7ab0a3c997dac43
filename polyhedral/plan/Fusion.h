// Fusion of passes over one matrix.
#ifndef TESSERA_PLAN_FUSION_H
#define TESSERA_PLAN_FUSION_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

/// For the two levels of the first loop: the trip count that fills one block.
using FusedBlockSizes = std::array<int64_t, 2>;

/// If the sibling `Loops` all stream through one matrix, interleaves them by
/// strips of its rows, so that it is read from memory once. In a plan with
/// threads, the strips must be independent or form a doacross pipeline.
Result<FusedBlockSizes> fuseByStrips(Plan &P, llvm::ArrayRef<unsigned> Loops,
                                     const PlanContext &Context);

} // namespace tessera

#endif
