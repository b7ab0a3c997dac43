// The AST of a plan: loops and branches with explicit bounds, independent of
// isl.
#ifndef TESSERA_LOWER_AST_H
#define TESSERA_LOWER_AST_H

#include "polyhedral/lower/Expr.h"
#include "polyhedral/model/Nest.h"

namespace tessera {

struct AstNode;
using Block = std::vector<AstNode>;

struct For {
  const Loop *Source = nullptr;
  Range Bounds;
  Block Body;
};

struct If {
  Expr Condition;
  Block Then;
  Block Else;
  /// Describes the `Then` branch in dumps, such as "complete tile".
  const char *Label = nullptr;
  /// Set if the branch is a loop's whole body: once `Condition` holds, it holds
  /// up to this value of the induction variable.
  std::optional<Expr> LastTrueIteration;
};

/// A point loop of a register tile, with its extent in one variant of the tile.
struct Axis {
  const Loop *Source = nullptr;
  int64_t Extent = 1;
  /// The vector width, or 1 for an unroll-and-jam axis.
  int64_t Width = 1;
};

/// How one operation behaves across the points of a register tile.
struct LoweredOp {
  /// For each axis, whether the operation differs along it.
  llvm::SmallVector<bool, 3> Varies;
  /// The value of an affine operation or a test.
  Expr Value;
  std::vector<Expr> Subscripts;
  /// For each axis, the coefficient of each subscript. Empty if a subscript has
  /// no constant coefficient.
  llvm::SmallVector<llvm::SmallVector<int64_t, 4>, 3> Slopes;
  /// The points at which the operation may execute.
  Expr Mask{Expr::And};
  /// Whether `Mask` always holds at the first point.
  bool FirstIsActive = false;
  /// For a store to a floating-point accumulator: the points at which any
  /// statement of the tile reads it. For a floating-point load that may read
  /// uninitialized padding: the points that need its value.
  Expr Live{Expr::And};
};

/// A statement that is unrolled or vectorized over all points of `Axes`.
struct VectorStatement {
  const Statement *Source = nullptr;
  llvm::SmallVector<Axis, 3> Axes;
  std::vector<LoweredOp> Ops;

  bool hasAxis(Loop::KindType Kind) const {
    return llvm::any_of(Axes,
                        [&](const Axis &A) { return A.Source->Kind == Kind; });
  }
};

struct AstNode {
  std::variant<For, If, VectorStatement> Content;
};

/// Whether `Op` may load uninitialized memory at an inactive point, as loads
/// from a buffer are never masked.
inline bool mayLoadUninitialized(const Nest &N, const Operation &Op) {
  return Op.Kind == Operation::Load &&
         N.Arrays[Op.Element->Array].Kind == Array::Buffer &&
         (Op.Domain || !N.Arrays[Op.Element->Array].IsPadded);
}

/// The register tiles that get specialized code. Each level includes the
/// previous ones.
enum class TileVariants : uint8_t {
  Generic,
  /// Tiles that need no masks.
  Complete,
  /// Tiles that need fewer vectors.
  Narrow,
  /// Tiles that need half the rows, which matters only for small problem sizes.
  HalfHeight,
};

/// Generates the loops that visit the statements of `Nodes` in order.
Block scan(const Nest &N, const Body &Nodes, TileVariants Variants);

/// Prints the loops as C.
void print(const Nest &N, const Block &Loops, llvm::raw_ostream &Out);

} // namespace tessera

#endif
