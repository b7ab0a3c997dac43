// Removes the tiling that the source does by hand, and searches the plain
// loops.
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/Untile.h"

using namespace llvm;

namespace tessera {

static constexpr size_t MinDepth = 3;

static SmallVector<unsigned> getDeepestPath(Nest &N, unsigned Root) {
  SmallVector<unsigned> Path;
  for (const Loop *L : findDeepestStatement(findLoop(N, Root).getLoop()).Loops)
    Path.push_back(L->Id);
  return Path;
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &) {
  if (size_t Depth = getDeepestPath(N, Model.getInfo().getRootId()).size();
      Depth < MinDepth)
    return rejectAsInapplicable("its depth is " + Twine(Depth) +
                                ", expected at least " + Twine(MinDepth));
  return CandidateList(1);
}

/// Returns the cycles per iteration of the deepest body under `Root`, whose
/// innermost loop may be the point loop of a manual tile.
static double estimateDeepest(Nest &N, unsigned Root, const Machine &Target) {
  BodyCost Body(LoopNestInfo(N, Root), Target);
  ProblemSize Size{tuning::LargeTripCount};
  if (std::optional<int64_t> Extent =
          computeMaxInnermostExtent(Body.Info.Deepest->Domain);
      Extent > 0)
    Size.TripCounts[Body.Info.Levels.back().DimensionId] = *Extent;
  return Body.estimateLoops(Size);
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  SmallVector<unsigned> Path = getDeepestPath(P.Tree, Root);
  size_t Depth = Path.size();
  Nest Tiled = P.Tree;
  // The root must become one loop, for the search to start from.
  for (unsigned Id : reverse(SmallVector(Path)))
    if ((Id != Root || findLoop(P.Tree, Id).getLoop().Children.size() == 1) &&
        untileLoop(P.Tree, Id))
      erase(Path, Id);
  if (Path.size() == Depth ||
      findViolationAt(P.Tree, Path.front(), Context.Deps))
    return rejectAsInapplicable("it has no tile loop that can be removed");
  P.record(applied::Untiling{});
  Result<> Searched = searchLoop(P, Path.front(), Context);
  // Longer rows may be a gain by themselves.
  if (Searched || estimateDeepest(Tiled, Root, Context.Target) <
                      tuning::MinSpeedup *
                          estimateDeepest(P.Tree, Path.front(), Context.Target))
    return Searched;
  return requireAmortizedEntry(NestCost(P.Tree, Path.front(), Context.Target))
      .transform([&](const MinIterationCheck &Check) {
        P.IterationChecks.push_back(Check);
      });
}

extern const Strategy Untiling{.Name = "untiling",
                               .Enumerate = enumerateCandidates,
                               .Apply = applyCandidate};

} // namespace tessera
