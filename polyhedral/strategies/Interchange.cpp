// Moves a loop with shorter strides innermost, and leaves the rest to the
// vectorization of innermost loops. No parallel loop is needed, so this also
// serves an integer reduction into one scalar.
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/Tile.h"

using namespace llvm;

namespace tessera {

static Result<CandidateList> enumerateCandidates(Nest &, const NestCost &Model,
                                                 const PlanContext &) {
  const LoopNestInfo &Info = Model.getInfo();
  if (Model.getBodies().size() > 1)
    return rejectAsInapplicable("it is not a perfect nest");
  auto CountStrided = [&](unsigned Level) {
    return count_if(Info.Ops, [&](const OperationInfo &Op) {
      return Op.StrideKinds[Level] == StrideKind::NonUnit;
    });
  };
  CandidateList Candidates;
  for (unsigned Level : reverse(seq(Info.getInnermostLevel())))
    if (!CountStrided(Level) && CountStrided(Info.getInnermostLevel()))
      Candidates.push_back({{"innermost_level", Level}});
  if (Candidates.empty())
    return rejectAsInapplicable(
        "no outer loop has shorter strides than the innermost one");
  return Candidates;
}

/// Returns the levels from the outermost inward.
static SmallVector<unsigned> getOrder(const LoopNestInfo &Info,
                                      const Parameters &Values) {
  auto Order = to_vector(seq<unsigned>(Info.Levels.size()));
  auto *Moved = Order.begin() + Values.at("innermost_level");
  std::rotate(Moved, Moved + 1, Order.end());
  return Order;
}

static CostFunction estimateCandidate(const NestCost &Model,
                                      const Parameters &Values,
                                      const PlanContext &) {
  return [&Model,
          Order = getOrder(Model.getInfo(), Values)](const ProblemSize &Size) {
    return Model.estimateWithDeepest(
        Size, Model.getDeepest().estimateLoops(Size, Order));
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  SmallVector<unsigned> Order = getOrder(Info, Values);
  SmallVector<TileDim> Dims;
  for (unsigned Level : Order)
    Dims.push_back({Info.Levels[Level].DimensionId, 0});
  // A shorter row would take masks.
  P.getDerivedCheck().requireTripCount(
      Order.back(),
      Info.Levels[Order.back()].MaxTripCount
          ? 0
          : Info.getVectorWidth(Order.back(), Context.Target.VectorBits));
  P.record(applied::Interchange{Info.getLoopNames(Order)});
  return applyIfLegal(P, Root, Context,
                      [&](Nest &N) { tileLoops(N, Root, Dims); });
}

extern const Strategy Interchange{.Name = "interchange",
                                  .Enumerate = enumerateCandidates,
                                  .Estimate = estimateCandidate,
                                  .Apply = applyCandidate};

} // namespace tessera
