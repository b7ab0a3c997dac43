// Register tiling: each statement executes for several unrolled rows of vector
// lanes at once.
#ifndef TESSERA_TRANSFORM_REGISTERTILE_H
#define TESSERA_TRANSFORM_REGISTERTILE_H

#include "polyhedral/transform/Tile.h"

namespace tessera {

/// The number of rows in an AMX tile register, and of 32-bit words in each row.
constexpr int64_t AMXTileRows = 16;

struct RegisterTileShape {
  /// The loops outside the tile, in their new order. Each with a nonzero size
  /// also gets a point loop.
  std::vector<TileDim> FloorDims;
  /// The ID of the dimension whose point loop is vectorized. The others are
  /// unrolled and jammed.
  unsigned VectorDimension = 0;
  /// A width of 1 gives scalar code.
  int64_t VectorWidth = 1;
  /// For AMX: the reduction dimension, and the steps per instruction.
  std::optional<TileDim> MatrixReduction;
};

/// Tiles the loop `Root` and sinks the point loops to each statement. Returns
/// the floor loops.
std::vector<unsigned> applyRegisterTiling(Nest &N, unsigned Root,
                                          const RegisterTileShape &Shape);

/// Vectorizes the loop `Id` so that a vector can start at any iteration, and
/// overlapping full vectors cover the row. The loop must contain one statement,
/// possibly in an unroll-and-jam loop, and have independent iterations.
void vectorizeWithOverlappedTail(Nest &N, unsigned Id, int64_t Width);

} // namespace tessera

#endif
