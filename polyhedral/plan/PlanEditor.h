// Applies the edits that one directive asks for to a plan.
#ifndef TESSERA_PLAN_PLANEDITOR_H
#define TESSERA_PLAN_PLANEDITOR_H

#include "polyhedral/directives/LoopEditor.h"
#include "polyhedral/plan/DirectiveInterpreter.h"
#include <set>

namespace tessera {

/// The maximum number of statements that unrolling may produce in one nest.
constexpr int64_t MaxUnrolledStatements = 1024;
constexpr unsigned MaxLoopDepth = 24;

/// A line and a column.
using SourcePosition = std::pair<unsigned, unsigned>;

/// What the directives on one loop pass on to the next.
struct StackState {
  /// The outermost loop derived from the loop that they are attached to.
  unsigned Subject = 0;
  /// The loops that were outside `Subject` before the first of them.
  std::set<unsigned> OutsideLoops;
  /// The first loop inside the subject's tiles, if it was just tiled.
  std::optional<unsigned> FirstPointLoop;
  unsigned TilingCount = 0;
};

/// Everything that a directive changes.
struct DirectedPlan {
  Plan Current;
  LoopNames Names;
  StackState Stack;
  /// The loop produced by the latest `tile` without sizes.
  std::optional<unsigned> PlannedLoop;
  /// Where `split_at` has split loops so far.
  std::set<SourcePosition> AppliedSplits;
};

/// An edit that cannot be made throws a `RejectReason`. None checks
/// dependences.
class PlanEditor : public LoopEditor {
public:
  PlanEditor(DirectedPlan &State, const AttachedDirective &Attached,
             const PlanContext &Context)
      : State(State), Tree(State.Current.Tree), D(Attached.Parsed),
        Markers(Attached.Markers), Context(Context) {}

  LoopOutline getOutline() override;
  LoopIdList tile(llvm::ArrayRef<unsigned> Band,
                  llvm::ArrayRef<int64_t> Sizes) override;
  void tileAutomatically(unsigned Id) override;
  void interchange(llvm::ArrayRef<unsigned> OldOrder,
                   llvm::ArrayRef<unsigned> NewOrder) override;
  unsigned unroll(unsigned Id) override;
  void skew(unsigned Outer, unsigned Inner) override;
  void fuse(llvm::ArrayRef<unsigned> Loops) override;
  std::map<unsigned, unsigned> distribute(unsigned Id) override;
  void updateLoops(llvm::ArrayRef<unsigned> Loops) override;
  LoopIdList renameLoop(unsigned Id, const std::string &Name) override;

private:
  Loop &getLoop(unsigned Id) { return findLoop(Tree, Id).getLoop(); }
  TilingOptions getTilingOptions(const Loop &Root) const;
  void requireAnalysis();
  /// Records that the loop `New` has replaced `Old`.
  void notifyReplaced(unsigned Old, unsigned New);
  void pack(llvm::ArrayRef<unsigned> Loops);
  void parallelize(unsigned Id);

  DirectedPlan &State;
  Nest &Tree;
  const Directive &D;
  llvm::ArrayRef<ArrayMarker> Markers;
  const PlanContext &Context;
};

} // namespace tessera

#endif
