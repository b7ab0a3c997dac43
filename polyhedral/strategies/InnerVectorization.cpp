// Vectorizes only the innermost loop, where LLVM leaves it scalar or uses
// narrower vectors.
#include "polyhedral/plan/InnerVectors.h"
#include "polyhedral/plan/Strategy.h"

using namespace llvm;

namespace tessera {

static Result<CandidateList> enumerateCandidates(Nest &, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (!chooseInnerVectors(Model.getInfo(), Context))
    return rejectAsInapplicable(
        "its innermost loop is not parallel with unit strides");
  return CandidateList(1);
}

static CostFunction estimateCandidate(const NestCost &Model, const Parameters &,
                                      const PlanContext &Context) {
  int64_t Width = chooseInnerVectors(Model.getInfo(), Context)->VectorWidth;
  return [=, &Model](const ProblemSize &Size) {
    return Model.estimateWithDeepest(
        Size, Model.getDeepest().estimateInnerVectors(Width, Size));
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  unsigned Row =
      findDeepestStatement(findLoop(P.Tree, Root).getLoop()).Loops.back()->Id;
  vectorizeInnermostLoops(P, Root, Context);
  if (any_of(collectLoops(P.Tree.Root), [&](const LoopCursor &Cursor) {
        const Loop &L = Cursor.getLoop();
        return L.Id == Row && L.Kind == Loop::Sequential &&
               !L.HoldsRegisterTile;
      }))
    return rejectAsInapplicable("its innermost loop carries a dependence");
  return {};
}

extern const Strategy InnerVectorization{.Name = "inner-vectorization",
                                         .Enumerate = enumerateCandidates,
                                         .Estimate = estimateCandidate,
                                         .Apply = applyCandidate};

} // namespace tessera
