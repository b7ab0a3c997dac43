// A statement with its immediately enclosing point loops.
#ifndef TESSERA_LOWER_TILEDSTATEMENT_H
#define TESSERA_LOWER_TILEDSTATEMENT_H

#include "polyhedral/lower/Ast.h"

namespace tessera {

struct TiledStatement {
  const Statement *Stmt = nullptr;
  llvm::SmallVector<Axis, 3> Axes;

  /// `MaxRows` and `MaxLanes` select a smaller variant of the tile.
  explicit TiledStatement(const ConstStatementPath &P,
                          int64_t MaxRows = INT64_MAX,
                          int64_t MaxLanes = INT64_MAX);

  /// Returns the number of loops that enclose the axes.
  unsigned getOuterDepth() const { return Stmt->getDepth() - Axes.size(); }
  /// Restricts `Set` to the extents of the axes.
  isl::set restrictToAxes(isl::set Set) const;
  bool hasDivisionAlongAxis() const;
  /// Returns all points of each tile in which the statement has an instance.
  isl::set getPaddedDomain() const;
  /// { [loop variables] } where all operations run at every point of the axes.
  isl::set getUnmaskedDomain() const;
  /// { [first `Depth` loop variables, axes] }
  isl::set projectOntoTile(unsigned Depth) const;

  /// Lowers the statement under `Context`, a set of `getOuterDepth()`
  /// variables. If the statement writes an accumulator, `Live` gives the points
  /// at which that is read.
  VectorStatement lower(const Nest &N, const isl::set &Context,
                        const std::optional<isl::set> &Live) const;
};

} // namespace tessera

#endif
