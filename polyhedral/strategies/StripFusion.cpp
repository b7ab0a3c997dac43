// Fuses `count` sibling loops up to `last` by strips, and searches each.
#include "polyhedral/plan/Fusion.h"
#include "polyhedral/plan/Strategy.h"

using namespace llvm;

namespace tessera {

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  LoopCursor Cursor = findLoop(P.Tree, Root);
  std::vector<unsigned> Loops = getLoopIds(ArrayRef(*Cursor.Siblings)
                                               .drop_front(Cursor.Index)
                                               .take_front(Values.at("count")));
  if (std::ssize(Loops) != Values.at("count") ||
      Loops.back() != Values.at("last"))
    return rejectAsInapplicable("the loops are not adjacent");
  Result<MinIterationCheck> Check =
      requireAmortizedEntry(NestCost(P.Tree, Root, Context.Target));
  if (!Check)
    return std::unexpected(Check.error());
  Result<FusedBlockSizes> Sizes = fuseByStrips(P, Loops, Context);
  if (!Sizes)
    return std::unexpected(Sizes.error());
  // The register tiles inside one strip or in short rows are mostly partial,
  // and a pipeline needs a block for each thread.
  for (auto [Level, Size] : enumerate(*Sizes))
    Check->requireTripCount(Level, 2 * Size);
  std::vector<MinIterationCheck> OuterChecks = P.IterationChecks;
  double MaxLargeCycles = 0;
  for (unsigned Id : Loops) {
    double Before = P.Cost.Large;
    // The fusion pays even if no loop gains more.
    std::ignore = searchLoop(P, Id, Context);
    MaxLargeCycles = std::max(MaxLargeCycles, P.Cost.Large - Before);
  }
  // The other loops find a large matrix in the cache.
  P.Cost.Large = std::lerp(MaxLargeCycles, P.Cost.Large, tuning::SerialShare);
  P.IterationChecks = std::move(OuterChecks);
  P.IterationChecks.push_back(*Check);
  return {};
}

extern const Strategy StripFusion{.Name = "strip-fusion",
                                  .Apply = applyCandidate};

} // namespace tessera
