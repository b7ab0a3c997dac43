#include "polyhedral/search/Planner.h"
#include "polyhedral/plan/Fusion.h"
#include "polyhedral/plan/InnerVectors.h"
#include "polyhedral/plan/Threads.h"
#include "polyhedral/search/Search.h"
#include "polyhedral/transform/BoundaryPeeling.h"
#include "polyhedral/transform/LoopTransforms.h"

using namespace llvm;

namespace tessera {

/// Canonicalizes the sibling `Loops`, searches them, and then vectorizes and
/// parallelizes what the strategies have left. Returns the first resulting
/// loop.
static Result<unsigned> planLoops(Plan &P, ArrayRef<unsigned> Loops,
                                  const PlanContext &Context) {
  LoopCursor Cursor = findLoop(P.Tree, Loops.front());
  std::optional<unsigned> Parent;
  if (Cursor.getDepth())
    Parent = Cursor.OuterLoops.back()->Id;
  size_t TrailingCount =
      Cursor.Siblings->size() - findLoop(P.Tree, Loops.back()).Index - 1;
  auto GetResultingLoops = [&] {
    return getLoopIds(
        ArrayRef(Parent ? findLoop(P.Tree, *Parent).getLoop().Children
                        : P.Tree.Root)
            .drop_front(Cursor.Index)
            .drop_back(TrailingCount));
  };
  bool IsSingleLoop = !Parent && Cursor.getLoop().isInnermost();
  bool IsPeeled = false;
  for (unsigned Id : Loops) {
    normalizeLoopStrides(P.Tree, Id);
    IsPeeled |= peelBoundaries(P.Tree, Id);
  }
  if (IsPeeled)
    P.record(applied::BoundaryPeeling{});

  if (Result<> Searched = searchSiblings(P, Loops, Context)) {
    for (unsigned Id : GetResultingLoops())
      vectorizeInnermostLoops(P, Id, Context);
  } else if (Loops.size() > 1) {
    return std::unexpected(Searched.error());
  } else if (Result<> Vectorized =
                 IsSingleLoop ? searchLoop(P, Loops.front(), Context,
                                           {"dependence-versioning"})
                              : applyStrategy(P, "tail-folding", Loops.front(),
                                              {{"peeled", IsPeeled}}, Context);
             !Vectorized && Context.Partitioning == ThreadPartitioning::None) {
    // Threads would gain even on the loops as they are.
    return std::unexpected(chooseReason(Searched.error(), Vectorized.error()));
  }
  if (Context.Partitioning != ThreadPartitioning::None)
    for (unsigned Id : GetResultingLoops())
      parallelizeOutermostLoops(P, Id, Context);
  return GetResultingLoops().front();
}

/// Plans `Loops` again, from the printed form of the decisions just found.
static Result<unsigned> planByReplay(Plan &P, ArrayRef<unsigned> Loops,
                                     const PlanContext &Context) {
  Plan Searched = P;
  Searched.Decisions.clear();
  if (Result<unsigned> First = planLoops(Searched, Loops, Context); !First)
    return First;
  std::string Text = printDecisions(Searched.Decisions);
  Result<std::vector<Decision>> Parsed = parseDecisions(Text);
  if (!Parsed)
    throwRejection(makeInternalError(Parsed.error().Message));
  P.Decisions.clear();
  P.DecisionsToReplay = *Parsed;
  Result<unsigned> First = planLoops(P, Loops, Context);
  P.DecisionsToReplay.reset();
  if (!First || printDecisions(P.Decisions) != Text)
    throwRejection(makeInternalError("the decisions do not replay:\n" + Text));
  return First;
}

static Result<unsigned> planOrReplay(Plan &P, ArrayRef<unsigned> Loops,
                                     const PlanContext &Context) {
  return Context.Opts.ReplayDecisions ? planByReplay(P, Loops, Context)
                                      : planLoops(P, Loops, Context);
}

Result<unsigned> planLoop(Plan &P, unsigned Root, const PlanContext &Context) {
  return planOrReplay(P, Root, Context);
}

Result<> planNest(Plan &P, const PlanContext &Context) {
  std::vector<unsigned> Loops = getLoopIds(P.Tree.Root);
  if (Loops.empty())
    return reject(RejectKind::Unprofitable, "it has no side effects");
  // Loops that do not fuse are better off with kernels and checks of their own.
  if (Loops.size() > 1) {
    PlanContext Serial = Context;
    Serial.Partitioning = ThreadPartitioning::None;
    if (Plan Trial = P; !fuseByStrips(Trial, Loops, Serial))
      return reject(RejectKind::Illegal, "its adjacent loops cannot be fused");
  }
  if (Result<unsigned> First = planOrReplay(P, Loops, Context); !First)
    return std::unexpected(First.error());
  // A strategy checks only the steps that it doubts.
  if (const Dependence *Violated = findViolation(P.Tree, Context.Deps))
    throwRejection(makeInternalError("the plan violates a dependence: " +
                                     Violated->Description));
  return {};
}

} // namespace tessera
