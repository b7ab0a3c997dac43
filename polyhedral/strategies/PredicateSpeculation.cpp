// Versions a product that skips zero factors on that condition never holding.
#include "polyhedral/transform/PredicateSpeculation.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/plan/TileSearch.h"

using namespace llvm;

namespace tessera {

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (!findDeepestStatement(findLoop(N, Model.getInfo().getRootId()).getLoop())
           .Stmt->getEffect()
           .Predicate ||
      !looksLikeContraction(Model.getInfo(), Context))
    return rejectAsInapplicable("it is not a contraction under a condition");
  return CandidateList(1);
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  if (!speculatePredicate(P.Tree, Root))
    return rejectAsInapplicable("its condition cannot be evaluated beforehand");
  P.record(applied::PredicateSpeculation{});
  return searchLoop(P, Root, Context,
                    {"blocked-factorization", "distribution", "contraction"});
}

extern const Strategy PredicateSpeculation{.Name = "predicate-speculation",
                                           .Enumerate = enumerateCandidates,
                                           .Apply = applyCandidate};

} // namespace tessera
