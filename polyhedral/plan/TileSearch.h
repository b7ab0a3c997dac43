// What the strategies that are built around one register tile have in common.
#ifndef TESSERA_PLAN_TILESEARCH_H
#define TESSERA_PLAN_TILESEARCH_H

#include "polyhedral/plan/MicroKernelShape.h"
#include "polyhedral/transform/RegisterTile.h"

namespace tessera {

/// Whether the loops would make a contraction, if their dependences allowed it.
bool looksLikeContraction(const LoopNestInfo &Info, const PlanContext &Context);

/// The best few of the shapes that reuse operands, or of those that do not.
/// Fails if there is none.
Result<std::vector<MicroKernelShape>>
findBestShapes(const NestCost &Model, const PlanContext &Context,
               PackingFunction GetPackedArrays, bool WithReuse);

/// Returns the best register tile inside the outermost loop, whether or not it
/// is legal, with cache blocks if it reuses operands.
std::optional<TiledSchedule> findInnerSchedule(const BodyCost &Body,
                                               const PlanContext &Context);

Parameters encodeShape(const MicroKernelShape &Shape);
MicroKernelShape decodeShape(const Parameters &Values);

/// The tile for `Shape`, with its vector dimension as the innermost floor loop.
RegisterTileShape getTileWithLanesInnermost(const LoopNestInfo &Info,
                                            const MicroKernelShape &Shape);

/// Tiles `Root` for the caches. Returns the first loop inside the blocks, and
/// removes from `Tile` the loops that have moved out whole.
unsigned addCacheBlocks(Nest &N, unsigned Root, llvm::ArrayRef<TileDim> Blocks,
                        RegisterTileShape &Tile);

} // namespace tessera

#endif
