#include "polyhedral/transform/PartialSums.h"
#include "polyhedral/transform/ScalarForwarding.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace tessera {

/// More would leave too few registers for the rows of a tile.
static constexpr int64_t MaxPartialSums = 8;
/// Two parallel loops, the reduction loop and its point loop.
static constexpr unsigned MinDepth = 4;

/// Returns the trip count of the innermost loop around `S`, if it is a small
/// constant and its variable is the last subscript of `Element`.
static std::optional<int64_t> getIndexingTripCount(const Statement &S,
                                                   const Access &Element) {
  if (!S.getDepth() ||
      !isPlainEqual(Element.Subscripts.back(),
                    makeVariable(S.Domain.space(), S.getDepth() - 1)))
    return std::nullopt;
  auto Bounds = getConstantBounds(S.Domain, S.getDepth() - 1);
  if (!Bounds || Bounds->first < 0 || Bounds->second >= MaxPartialSums)
    return std::nullopt;
  return Bounds->second + 1;
}

/// Whether `S` has the form `sums[r] += f(x[count * k + r])` in its two
/// innermost loops, `k` and `r`.
static bool updatesPartialSums(const Nest &N, const Statement &S) {
  const Access &Sums = *S.getEffect().Element;
  unsigned Depth = S.getDepth();
  if (N.Arrays[Sums.Array].Kind != Array::Scalar || Depth < MinDepth ||
      Sums.Subscripts.size() != Depth - 1 ||
      countExpandedDims(S, Sums) != Depth - 2)
    return false;
  std::optional<int64_t> Count = getIndexingTripCount(S, Sums);
  return Count && any_of(S.Ops, [&](const Operation &Op) {
           return Op.Element &&
                  any_of(Op.Element->Subscripts, [&](const isl::pw_aff &Index) {
                    return getCoefficient(Index, Depth - 2) == Count &&
                           getCoefficient(Index, Depth - 1) == 1;
                  });
         });
}

/// Replaces the innermost loop `Id` with `TripCount` copies of its statements.
static void unrollFully(Nest &N, unsigned Id, int64_t TripCount) {
  LoopCursor Cursor = findLoop(N, Id);
  isl::space Space = N.getSpace(Cursor.getDepth());
  Body Copies;
  for (int64_t Iteration : seq(TripCount)) {
    std::vector<isl::aff> Old = makeVariables(Space, Cursor.getDepth());
    Old.push_back(makeConstant(Space, Iteration));
    for (const Node &Child : Cursor.getLoop().Children)
      Copies.emplace_back(Child).getStatement()->substitute(
          makeMultiAff(Space, Old));
  }
  Cursor.Siblings->insert(
      Cursor.Siblings->erase(Cursor.Siblings->begin() + Cursor.Index),
      Copies.begin(), Copies.end());
}

static std::optional<int64_t> getConstantIndex(const Statement &S,
                                               const Access &Element) {
  return getConstantDifference(Element.Subscripts.back(),
                               makeConstant(S.Domain.space(), 0));
}

/// Changes nothing and returns false if an index would not become constant.
static bool scalarizeArray(Nest &N, ArrayId Id) {
  MapVector<unsigned, int64_t> TripCounts;
  for (const StatementPath &P : collectStatements(N.Root))
    for (const Operation &Op : P.Stmt->Ops) {
      if (!Op.Element || Op.Element->Array != Id ||
          getConstantIndex(*P.Stmt, *Op.Element))
        continue;
      std::optional<int64_t> Count = getIndexingTripCount(*P.Stmt, *Op.Element);
      if (!Count || !all_of(P.Loops.back()->Children, [&](const Node &Child) {
            const Statement *S = Child.getStatement();
            return S && S->Domain.is_subset(boundDim(
                            S->Domain, S->getDepth() - 1, 0, *Count - 1));
          }))
        return false;
      TripCounts[P.Loops.back()->Id] = *Count;
    }
  for (auto [LoopId, Count] : TripCounts)
    unrollFully(N, LoopId, Count);
  removeEmptyNodes(N.Root);

  DenseMap<int64_t, ArrayId> Scalars;
  for (const StatementPath &P : collectStatements(N.Root))
    for (Operation &Op : P.Stmt->Ops)
      if (Op.Element && Op.Element->Array == Id) {
        auto [Entry, IsNew] =
            Scalars.try_emplace(*getConstantIndex(*P.Stmt, *Op.Element));
        if (IsNew)
          Entry->second = N.addArray(N.Arrays[Id]);
        Op.Element->Array = Entry->second;
        Op.Element->Subscripts.pop_back();
      }
  return true;
}

bool scalarizePartialSums(Nest &N) {
  SmallSetVector<ArrayId, 4> Arrays;
  for (const StatementPath &P : collectStatements(N.Root))
    if (updatesPartialSums(N, *P.Stmt))
      Arrays.insert(P.Stmt->getEffect().Element->Array);
  bool Changed = false;
  for (ArrayId Id : Arrays)
    Changed |= scalarizeArray(N, Id);
  return Changed;
}

} // namespace tessera
