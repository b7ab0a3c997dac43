// Leaves a loop as it is, and searches the loops inside it.
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/plan/TileSearch.h"

using namespace llvm;

namespace tessera {

static CostFunction estimateCandidate(const NestCost &Model, const Parameters &,
                                      const PlanContext &Context) {
  std::map<const BodyCost *, std::optional<TiledSchedule>> Schedules;
  for (const BodyCost &Body : Model.getBodies())
    Schedules[&Body] = findInnerSchedule(Body, Context);
  return [&Model, Schedules](const ProblemSize &Size) {
    return Model.sumOverBodies(Size, [&](const BodyCost &Body) {
      const std::optional<TiledSchedule> &Schedule = Schedules.at(&Body);
      double Source = Body.estimateLoops(Size);
      return Schedule ? std::min(Source, Body.estimateTiled(*Schedule, Size))
                      : Source;
    });
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  return searchSiblings(
      P, getLoopIds(findLoop(P.Tree, Root).getLoop().Children), Context);
}

extern const Strategy InnerLoops{.Name = "inner-loops",
                                 .Estimate = estimateCandidate,
                                 .Apply = applyCandidate,
                                 .IsDecomposition = true};

} // namespace tessera
