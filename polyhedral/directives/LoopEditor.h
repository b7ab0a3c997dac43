// Which loops and names a directive produces. The front end and the optimizer
// each implement the edits on their own tree.
#ifndef TESSERA_DIRECTIVES_LOOPEDITOR_H
#define TESSERA_DIRECTIVES_LOOPEDITOR_H

#include "polyhedral/directives/LoopSelector.h"

namespace tessera {

/// Edits a tree for one directive. A loop keeps its identifier when it moves.
class LoopEditor {
public:
  virtual ~LoopEditor() = default;

  virtual LoopOutline getOutline() = 0;
  /// `Band` and `Sizes` are outermost first. Wraps them in one floor loop for
  /// each, in the same order, and returns those. `Band` become the point loops.
  virtual LoopIdList tile(llvm::ArrayRef<unsigned> Band,
                          llvm::ArrayRef<int64_t> Sizes) = 0;
  /// Replaces `Id` with loops that the planner chooses.
  virtual void tileAutomatically(unsigned Id) = 0;
  /// Both lists are outermost first.
  virtual void interchange(llvm::ArrayRef<unsigned> OldOrder,
                           llvm::ArrayRef<unsigned> NewOrder) = 0;
  /// Returns the loop that remains around the copies of the body.
  virtual unsigned unroll(unsigned Id) = 0;
  virtual void skew(unsigned Outer, unsigned Inner) = 0;
  /// Merges the sibling `Loops` into the first.
  virtual void fuse(llvm::ArrayRef<unsigned> Loops) = 0;
  /// Returns the resulting loops by the index of their part. An empty part has
  /// no loop.
  virtual std::map<unsigned, unsigned> distribute(unsigned Id) = 0;
  /// For the directives that keep the shape of the tree.
  virtual void updateLoops(llvm::ArrayRef<unsigned> Loops) = 0;
  /// Notifies the tree that `Id` gets `Name`. Returns `Id` and the loops that
  /// share its names.
  virtual LoopIdList renameLoop(unsigned Id, const std::string &Name) = 0;
};

/// Applies `D` to `Loops`, the result of `LoopSelector::selectLoops`, and
/// assigns its ids to the resulting loops.
std::expected<void, SelectionError> applyToLoops(const Directive &D,
                                                 llvm::ArrayRef<unsigned> Loops,
                                                 LoopEditor &Editor,
                                                 LoopNames &Names);

} // namespace tessera

#endif
