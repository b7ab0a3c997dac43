// Tiling, and interchange as its special case. Like every transformation, it
// does not check legality.
#ifndef TESSERA_TRANSFORM_TILE_H
#define TESSERA_TRANSFORM_TILE_H

#include "polyhedral/model/Nest.h"

namespace tessera {

struct TileDim {
  unsigned DimensionId = 0;
  /// Zero moves the whole loop to the floor loop's position, and leaves no
  /// point loop.
  int64_t Size = 0;
};

struct TilingOptions {
  /// Whether tiles start at the loop's lower bound. Otherwise they start at the
  /// first non-empty iteration, or align with an enclosing tile.
  bool AlignToLowerBound = false;
  /// The number of innermost dimensions that must be complete for a tile to get
  /// specialized code. Zero keeps one body for all tiles.
  unsigned CompleteDimCount = 0;
};

/// Wraps the loop `Root` in one floor loop for each of `Dims`, and returns
/// their IDs, outermost first. Point loops keep the ID and position of their
/// source loops. A statement outside one of the loops runs in that loop's first
/// tile if it precedes the loop, and otherwise in its last.
std::vector<unsigned> tileLoops(Nest &N, unsigned Root,
                                llvm::ArrayRef<TileDim> Dims,
                                TilingOptions Opts = {});

} // namespace tessera

#endif
