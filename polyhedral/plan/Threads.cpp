#include "polyhedral/plan/Threads.h"
#include "polyhedral/cost/LoopNestInfo.h"

using namespace llvm;

namespace tessera {

static bool containsParallelLoop(Loop &L) {
  return any_of(collectStatementsUnder(L), [](const StatementPath &P) {
    return any_of(P.Loops, [](const Loop *Outer) {
      return Outer->Kind == Loop::Parallel;
    });
  });
}

/// Whether the trip counts of the inner loops vary between iterations.
static bool isImbalanced(const LoopCursor &Cursor) {
  StatementPath Deepest = findDeepestStatement(Cursor.getLoop());
  isl::set Iterations =
      projectApproximately(Deepest.Stmt->Domain, Cursor.getDepth() + 1);
  return any_of(Deepest.Loops, std::mem_fn(&Loop::IsFloor))
             ? Cursor.getLoop().Extent || !Cursor.getLoop().HoldsRegisterTile
             : involvesDims(Deepest.Stmt->Domain.gist(appendDims(
                                Iterations, Deepest.Stmt->getDepth())),
                            Cursor.getDepth());
}

static void recordParallelLoop(Plan &P, unsigned Id, Transformation Applied) {
  P.record(std::move(Applied));
  P.Partitioning = std::max(P.Partitioning, ThreadPartitioning::ByRows);
  LoopCursor Cursor = findLoop(P.Tree, Id);
  const isl::set &Points = findDeepestStatement(Cursor.getLoop()).Stmt->Domain;
  // An iteration that waits for the one before takes longer.
  bool HasRecurrence = any_of(LoopNestInfo(P.Tree, Id).Levels,
                              std::mem_fn(&LoopLevel::HasRecurrence));
  P.ParallelChecks.push_back(
      {projectOut(projectApproximately(Points, Points.tuple_dim()), 0,
                  Cursor.getDepth()),
       HasRecurrence ? tuning::MinParallelIterations / 4
                     : tuning::MinParallelIterations});
}

static bool mayUseThreads(const Nest &N) {
  return !N.HasLocalArrays && !N.HasThreadDependentCall;
}

bool parallelizeLoop(Plan &P, unsigned Id, const PlanContext &Context) {
  LoopCursor Cursor = findLoop(P.Tree, Id);
  auto Range = getConstantBounds(
      getIterations(Cursor.getLoop(), Cursor.getDepth()), Cursor.getDepth());
  if ((Range && Range->first == Range->second) || !mayUseThreads(P.Tree) ||
      !isParallelLoop(P.Tree, Id, Context.Deps))
    return false;
  Cursor.getLoop().Kind = Loop::Parallel;
  Cursor.getLoop().Schedule =
      isImbalanced(Cursor) ? ParallelSchedule::Cyclic : ParallelSchedule::Block;
  recordParallelLoop(P, Id, applied::Parallelization{Cursor.getLoop().Name});
  return true;
}

/// The loop over blocks that is the whole body of another, if there is one.
static const Loop *findNestedBlockLoop(const Loop &L) {
  const Loop *Inner =
      L.Children.size() == 1 ? L.Children.front().getLoop() : nullptr;
  return L.IsFloor && Inner && Inner->IsFloor && !Inner->HoldsRegisterTile &&
                 Inner->Packs.empty()
             ? Inner
             : nullptr;
}

/// The innermost two loops over blocks make the finest pipeline.
static bool parallelizeAsPipeline(Plan &P, unsigned Id,
                                  const PlanContext &Context) {
  const Loop *Inner = findNestedBlockLoop(findLoop(P.Tree, Id).getLoop());
  if (!Inner || findNestedBlockLoop(*Inner) || !mayUseThreads(P.Tree) ||
      !applyIfLegal(P, Id, Context, [&](Nest &N) {
        Loop &Outer = findLoop(N, Id).getLoop();
        Outer.Kind = Loop::Parallel;
        Outer.Schedule = ParallelSchedule::DoAcross;
      }))
    return false;
  recordParallelLoop(P, Id, applied::Pipelining{});
  return true;
}

void parallelizeOutermostLoops(Plan &P, unsigned Root,
                               const PlanContext &Context) {
  Loop &L = findLoop(P.Tree, Root).getLoop();
  if (L.isPoint() || L.Kind == Loop::Parallel || L.isInnermost())
    return;
  bool IsTile = L.HoldsRegisterTile;
  std::vector<unsigned> Children;
  for (const Node &Child : L.Children)
    if (Child.getLoop())
      Children.push_back(Child.getLoop()->Id);
  // One row of vectors is too fine-grained for threads.
  if (IsTile && all_of(L.Children, [](const Node &Child) {
        return !Child.getLoop() || Child.getLoop()->isPoint();
      }))
    return;
  if (containsParallelLoop(L) ||
      (!parallelizeLoop(P, Root, Context) && !IsTile &&
       !parallelizeAsPipeline(P, Root, Context)))
    for (unsigned Id : IsTile ? std::vector<unsigned>() : Children)
      parallelizeOutermostLoops(P, Id, Context);
}

/// A parallel loop costs a call even on one thread, so it must be outermost.
static bool isEqualExceptParallelism(const Body &Parallel, const Body &Serial,
                                     bool IsOutermost) {
  return std::ranges::equal(
      Parallel, Serial, [&](const Node &A, const Node &B) {
        if (!A.getLoop() || !B.getLoop())
          return !A.getLoop() && !B.getLoop() &&
                 A.getStatement()->getDepth() == B.getStatement()->getDepth() &&
                 A.getStatement()->Domain.is_equal(B.getStatement()->Domain);
        const Loop &L = *A.getLoop();
        bool IsShared = L.Kind == Loop::Parallel && IsOutermost &&
                        L.Schedule != ParallelSchedule::DoAcross;
        return B.getLoop()->Kind != Loop::Parallel &&
               B.getLoop()->Kind == (IsShared ? Loop::Sequential : L.Kind) &&
               isEqualExceptParallelism(L.Children, B.getLoop()->Children,
                                        IsOutermost && L.IsFloor);
      });
}

bool mergeSerialVariant(Plan &Parallel, const Plan &Serial) {
  // Only a contraction does enough work in each call to amortize it.
  if (!Serial.HasCacheBlocks || Serial.OnlyForLargeData ||
      !isEqualExceptParallelism(Parallel.Tree.Root, Serial.Tree.Root, true))
    return false;
  Parallel.SerialChecks = Serial.IterationChecks;
  return true;
}

} // namespace tessera
