#include "polyhedral/plan/DirectiveCost.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tessera {

/// Whether the deepest body streams through the array `Id` once.
static bool isStreamed(const LoopNestInfo &Info, ArrayId Id) {
  auto Accesses = make_filter_range(Info.Ops, [&](const OperationInfo &Op) {
    return Op.getOperation().Element && Op.getOperation().Element->Array == Id;
  });
  return !Accesses.empty() && all_of(Accesses, [](const OperationInfo &Op) {
    return Op.StrideKinds.back() == StrideKind::Unit &&
           !is_contained(Op.StrideKinds, StrideKind::Invariant);
  });
}

void checkPackCosts(Plan &P) {
  for (const LoopCursor &Cursor : collectLoops(P.Tree.Root))
    for (const PackRequest &Request : Cursor.getLoop().Packs) {
      // A movable copy may find its reuse in any loop around it.
      const Loop &Scope = Request.Movable && Cursor.getDepth()
                              ? *Cursor.OuterLoops.front()
                              : Cursor.getLoop();
      if (Request.SourceDirective &&
          isStreamed(LoopNestInfo(P.Tree, Scope.Id), Request.Array))
        P.Warnings.try_emplace(
            Request.SourceDirective,
            "the copy of " + P.Tree.Arrays[Request.Array].describe() +
                " is estimated to cost more than it gains: its accesses are "
                "contiguous already, and move with every loop");
    }
}

void checkInterchangeCost(Plan &P, Nest &Source, const Directive &Interchange,
                          const Machine &Target) {
  // Tiles, copies and threads change the cost of an order.
  if (Source.Root.size() != 1 || P.Tree.Root.size() != 1 ||
      any_of(collectLoops(P.Tree.Root), [](const LoopCursor &Cursor) {
        const Loop &L = Cursor.getLoop();
        return L.IsFloor || L.Kind != Loop::Sequential || !L.Packs.empty();
      }))
    return;
  auto Estimate = [&](Nest &N) {
    return BodyCost(LoopNestInfo(N, N.Root.front().getLoop()->Id), Target)
        .estimateLoops({tuning::LargeTripCount});
  };
  if (double Slowdown = Estimate(P.Tree) / Estimate(Source);
      Slowdown > tuning::MaxDirectedSlowdown)
    P.Warnings.try_emplace(&Interchange,
                           formatv("this order of the loops is estimated to be "
                                   "{0:F0} times slower than the source's",
                                   Slowdown));
}

} // namespace tessera
