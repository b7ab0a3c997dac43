// For rows in which one iteration overwrites an element that all of them read,
// as in Floyd-Warshall: splits the row at that iteration, and vectorizes the
// rest.
#include "polyhedral/plan/InnerVectors.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/Partition.h"

using namespace llvm;

namespace tessera {

/// { [loop variables] -> the distance along the row from the iteration that
/// writes an element which all iterations read }
static std::optional<isl::pw_aff>
getDistanceFromWriter(const LoopNestInfo &Info) {
  for (const OperationInfo &Store : Info.Ops)
    for (const OperationInfo &Load : Info.Ops)
      if (Store.getOperation().writes() &&
          Load.getOperation().Kind == Operation::Load && !Load.varies(1) &&
          Store.varies(1) &&
          !Store.getOperation().Element->Subscripts.empty() &&
          Load.getOperation().Element->Array ==
              Store.getOperation().Element->Array) {
        const isl::pw_aff &Written =
            Store.getOperation().Element->Subscripts.back();
        return Written.sub(Load.getOperation().Element->Subscripts.back())
            .scale(getCoefficient(Written, Info.Depth + 1).value_or(0));
      }
  return std::nullopt;
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  const LoopNestInfo &Info = Model.getInfo();
  if (Info.Levels.size() != 2 ||
      findLoop(N, Info.getRootId()).getLoop().Children.size() > 1)
    return rejectAsInapplicable("it is not a perfect nest of depth 2");
  if (!getDistanceFromWriter(Info) ||
      isParallelLoop(N, Info.Levels.back().Id, Context.Deps))
    return rejectAsInapplicable(
        "no iteration overwrites what its whole row reads");
  if (!chooseInnerVectors(Info, Context))
    return rejectAsInapplicable("its rows do not have unit strides");
  return CandidateList(1);
}

static CostFunction estimateCandidate(const NestCost &Model, const Parameters &,
                                      const PlanContext &Context) {
  TiledSchedule Schedule{
      {.VectorLevel = 1,
       .VectorWidth =
           chooseInnerVectors(Model.getInfo(), Context)->VectorWidth}};
  return [=, &Model](const ProblemSize &Size) {
    // Each row has three parts.
    return Model.estimateTiled(Schedule, Size) +
           3 * tuning::LoopEntryCycles *
               Size.getTripCount(Model.getInfo().Levels[0]);
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  RegisterTileShape Shape = *chooseInnerVectors(Info, Context);
  // Early steps store often, which without masks takes a branch for each lane.
  bool StoresByLane =
      Info.Deepest->getEffect().Predicate && Context.Target.VectorBits <= 128;
  P.getDerivedCheck().requireTripCount(1, Shape.VectorWidth *
                                              (StoresByLane ? 64 : 1));
  P.record(applied::IndexSetSplitting{});
  P.record(describeInnerVectors(Info, Shape));

  std::vector<unsigned> Parts;
  auto Split = [&](bool InStrips) {
    return applyIfLegal(P, Root, Context, [&](Nest &N) {
      if (InStrips)
        tileLoops(N, Root,
                  {{Info.Levels[0].DimensionId, tuning::SplitStripRows}});
      isl::pw_aff Distance = *getDistanceFromWriter(LoopNestInfo(N, Root));
      isl::pw_aff Zero = makeConstant(Distance.domain().space(), 0);
      isl::set Sides[] = {Distance.lt_set(Zero), Distance.eq_set(Zero),
                          Distance.gt_set(Zero)};
      Parts = partitionLoop(N, InStrips ? Root : Info.Levels.back().Id,
                            std::size(Sides),
                            [&](unsigned Side, unsigned, const Statement &) {
                              return Sides[Side];
                            });
      erase_if(Parts, [&](unsigned Part) {
        return findDeepestStatement(findLoop(N, Part).getLoop())
            .Stmt->Domain.is_subset(Sides[1]);
      });
    });
  };
  // Each part should run for several rows, or its loads wait for the stores of
  // the part before.
  Result<> Outcome = Split(/*InStrips=*/true);
  if (!Outcome)
    Outcome = Split(/*InStrips=*/false);
  for (unsigned Part : Parts)
    if (Outcome)
      Outcome =
          vectorizeLoop(P,
                        findDeepestStatement(findLoop(P.Tree, Part).getLoop())
                            .Loops.back()
                            ->Id,
                        Shape, Context);
  return Outcome;
}

extern const Strategy IndexSetSplitting{.Name = "index-set-splitting",
                                        .Enumerate = enumerateCandidates,
                                        .Estimate = estimateCandidate,
                                        .Apply = applyCandidate};

} // namespace tessera
