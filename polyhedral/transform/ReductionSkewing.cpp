#include "polyhedral/transform/ReductionSkewing.h"
#include "polyhedral/transform/LoopTransforms.h"

using namespace llvm;

namespace tessera {

bool skewScatterReduction(Nest &N, unsigned Root) {
  LoopCursor Cursor = findLoop(N, Root);
  StatementPath Deepest = findDeepestStatement(Cursor.getLoop());
  const Access &Written = *Deepest.Stmt->getEffect().Element;
  // A statement that reads other elements of the written array is not a
  // reduction.
  auto Accesses =
      make_filter_range(Deepest.Stmt->Ops, [&](const Operation &Op) {
        return Op.Element && Op.Element->Array == Written.Array;
      });
  if (hasSingleElement(Accesses) || !all_of(Accesses, [&](const Operation &Op) {
        return Op.Element->hasSamePattern(Written);
      }))
    return false;
  SmallVector<std::tuple<unsigned, unsigned, int64_t>> Skews;
  for (const isl::pw_aff &Subscript : Written.Subscripts) {
    SmallVector<std::pair<unsigned, int64_t>> Terms;
    for (auto [Level, L] : enumerate(Deepest.Loops))
      if (int64_t Coefficient =
              getCoefficient(Subscript, Cursor.getDepth() + Level).value_or(0))
        Terms.emplace_back(L->Id, Coefficient);
    if (Terms.size() == 2 && std::abs(Terms[0].second) == 1 &&
        std::abs(Terms[1].second) == 1)
      Skews.emplace_back(Terms[0].first, Terms[1].first,
                         Terms[0].second * Terms[1].second);
  }
  if (Skews.empty() || Deepest.Loops.back()->Children.size() > 1)
    return false;
  for (auto [Outer, Inner, Factor] : Skews)
    skewLoop(N, Outer, Inner, Factor);
  return true;
}

} // namespace tessera
