// Tiling by position: each statement maps its iterations into a common space,
// which aligns, shifts and skews loops without changing their nesting.

#ifndef TESSERA_TRANSFORM_POSITIONTILING_H
#define TESSERA_TRANSFORM_POSITIONTILING_H

#include "polyhedral/model/Nest.h"

namespace tessera {

struct BlockDim {
  std::string Name;
  int64_t Size = 1;
  /// { [loop variables] -> position } for each statement, in program order.
  std::vector<isl::pw_aff> Positions;
};

/// Returns the minimum of `Position` (the maximum if `IsMax`) in each iteration
/// of the first `OuterDepth` loops of `S`, if it is a single affine expression.
std::optional<isl::pw_aff> computePositionBound(const Statement &S,
                                                const isl::pw_aff &Position,
                                                unsigned OuterDepth,
                                                bool IsMax);

/// Returns `GetPosition` of each statement. A statement without a position gets
/// the minimum position of the next statement that has one, or else of the
/// last. `Depth` loops enclose `Paths`.
std::optional<std::vector<isl::pw_aff>> computePositions(
    llvm::ArrayRef<StatementPath> Paths, unsigned Depth,
    llvm::function_ref<std::optional<isl::pw_aff>(const Statement &)>
        GetPosition);

/// { [`Depth` variables, `Count` floors, remaining variables] -> [`OldDimCount`
/// variables] }
isl::multi_aff buildFloorProjection(const Nest &N, unsigned OldDimCount,
                                    unsigned Depth, unsigned Count);

/// Wraps the sibling loops `First` to `Last` in one floor loop for each of
/// `Dims`. Each block keeps the order of its iterations. Returns the floor
/// loops, outermost first.
std::vector<unsigned> tileByPosition(Nest &N, unsigned First, unsigned Last,
                                     llvm::ArrayRef<BlockDim> Dims);

} // namespace tessera

#endif
