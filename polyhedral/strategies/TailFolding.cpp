// The last resort, for innermost loops that LLVM would vectorize too: with
// masks, a short row loses its scalar epilogue and its alias checks.
#include "polyhedral/cost/OperationCost.h"
#include "polyhedral/plan/InnerVectors.h"
#include "polyhedral/plan/Strategy.h"

using namespace llvm;

namespace tessera {

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  NestCost Model(P.Tree, Root, Context.Target);
  const LoopNestInfo &Info = Model.getInfo();
  // If the body writes one row and reads another, LLVM's alias check covers the
  // whole array and fails, so its scalar loop runs.
  bool GainsAtAnyLength = Info.readsOtherResults() || Values.at("peeled") ||
                          Context.Partitioning != ThreadPartitioning::None;
  if (Info.Levels.size() < 2 ||
      (!GainsAtAnyLength &&
       (Info.Levels.back().MaxTripCount || Info.updatesOneRow() ||
        leaksStaticPointer(P.Tree) || !Context.Target.HasMaskRegisters)))
    return rejectAsInapplicable("LLVM vectorizes its innermost loop as well");
  // LLVM calls the library for a plain copy or fill, and an overlapping vector
  // costs a divider more than an epilogue does.
  auto IsComputed = [&](const OperationInfo &Op) {
    return !Op.getOperation().Element && Op.varies(Info.getInnermostLevel());
  };
  if (!GainsAtAnyLength && (none_of(Info.Ops, IsComputed) ||
                            any_of(Info.Ops, [&](const OperationInfo &Op) {
                              return IsComputed(Op) &&
                                     isDivideOrSqrt(Op.getOperation());
                            })))
    return rejectAsInapplicable(
        "its innermost loop only copies, or is bound by divisions");
  Result<MinIterationCheck> Check = requireAmortizedEntry(Model);
  if (!Check)
    return std::unexpected(Check.error());
  Check->MinTripCounts.back() =
      Info.getVectorWidth(Info.getInnermostLevel(), Context.Target.VectorBits);
  if (!GainsAtAnyLength)
    Check->MaxTripCount = {
        Info.getInnermostLevel(),
        tuning::LongRowVectors * Check->MinTripCounts.back() - 1};
  P.IterationChecks.push_back(std::move(*Check));
  if (!vectorizeInnermostLoops(P, Root, Context))
    return rejectAsInapplicable(
        "no innermost loop is parallel with unit strides");
  return {};
}

extern const Strategy TailFolding{.Name = "tail-folding",
                                  .Apply = applyCandidate};

} // namespace tessera
