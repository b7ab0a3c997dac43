// Distributes a loop whose iterations have private arrays within strips, so
// that only one strip's arrays exist at a time.
#include "polyhedral/dependences/Distribution.h"
#include "polyhedral/plan/Scratch.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/LoopTransforms.h"
#include "polyhedral/transform/Tile.h"

using namespace llvm;

namespace tessera {

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  tileLoops(P.Tree, Root,
            {{findLoop(P.Tree, Root).getLoop().DimensionId,
              tuning::ScratchStripRows}});
  std::vector<unsigned> Loops = distributeLoop(
      P.Tree, Root,
      StatementGraph(P.Tree, Context.Deps, findLoop(P.Tree, Root))
          .partitionChildren());
  if (Loops.size() < 2)
    return rejectAsInapplicable("its body is one dependence cycle");
  if (!Context.IsInBlock)
    P.record(applied::Distribution{});
  return searchSiblings(P, Loops, Context);
}

extern const Strategy StripDistribution{.Name = "strip-distribution",
                                        .Apply = applyCandidate};

} // namespace tessera
