// The shape of a loop tree, which is all that the selection of loops reads. The
// front end derives it from the AST, and the optimizer from a `Nest`.
#ifndef TESSERA_DIRECTIVES_LOOPOUTLINE_H
#define TESSERA_DIRECTIVES_LOOPOUTLINE_H

#include "polyhedral/directives/LoopNames.h"

namespace tessera {

struct OutlineLoop {
  unsigned Id = 0;
  /// The number of loops around it.
  unsigned Depth = 0;
  /// Whether it is, or is inside, a loop that derives from the one that the
  /// directive is attached to. Only `fuse` can name the others.
  bool IsInScope = true;
  /// Shared by siblings that no condition separates.
  const void *Block = nullptr;
  /// Among equally deep loops, the deepest path ends at the greatest weight.
  unsigned Weight = 0;
};

struct LoopOutline {
  /// In preorder.
  std::vector<OutlineLoop> Loops;
  /// The loop that a directive without `loop(...)` applies to.
  unsigned Subject = 0;

  bool contains(unsigned Id) const;
  LoopIdList getLoopsInScope() const;
  /// Returns the loops from the outermost to `Id`.
  LoopIdList getPathTo(unsigned Id) const;
  /// Returns the loops from `Id` to the deepest one inside it.
  LoopIdList findDeepestPath(unsigned Id) const;
  /// Returns the loops after `Id` in its block.
  LoopIdList findLaterSiblings(unsigned Id) const;
  /// Returns the indices into `Band`, a list of nested loops, from the
  /// outermost loop to the innermost.
  llvm::SmallVector<unsigned>
  computeNestingOrder(llvm::ArrayRef<unsigned> Band) const;

private:
  /// Returns the suffix of `Loops` that starts at `Id`.
  llvm::ArrayRef<OutlineLoop> getLoopsFrom(unsigned Id) const;
};

} // namespace tessera

#endif
