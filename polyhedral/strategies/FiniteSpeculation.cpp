// Versions a complex contraction on operands that need no NaN recovery.
#include "polyhedral/transform/FiniteSpeculation.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/plan/TileSearch.h"

using namespace llvm;

namespace tessera {

static Result<CandidateList> enumerateCandidates(Nest &, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (!hasNaNRecovery(*Model.getInfo().Deepest) ||
      !looksLikeContraction(Model.getInfo(), Context))
    return rejectAsInapplicable("it is not a contraction of complex numbers");
  return CandidateList(1);
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  if (!speculateFiniteOperands(P.Tree, Root))
    return rejectAsInapplicable("its operands cannot be tested beforehand");
  P.record(applied::FiniteSpeculation{});
  return searchLoop(P, Root, Context);
}

extern const Strategy FiniteSpeculation{.Name = "finite-speculation",
                                        .Enumerate = enumerateCandidates,
                                        .Apply = applyCandidate};

} // namespace tessera
