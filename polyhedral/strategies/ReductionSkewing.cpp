// Skews a sum such as `c[i + j] += a[i] * b[j]`, so that each element's terms
// are one loop.
#include "polyhedral/transform/ReductionSkewing.h"
#include "polyhedral/plan/Strategy.h"

using namespace llvm;

namespace tessera {

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  if (!skewScatterReduction(P.Tree, Root))
    return rejectAsInapplicable(
        "no reduction is indexed by a sum of two counters");
  P.record(applied::ReductionSkewing{});
  return searchLoop(P, Root, Context, {"contraction", "outer-vectorization"});
}

extern const Strategy ReductionSkewing{.Name = "reduction-skewing",
                                       .Apply = applyCandidate};

} // namespace tessera
