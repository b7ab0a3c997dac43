#include "polyhedral/transform/BoundaryPeeling.h"
#include "polyhedral/transform/Partition.h"
#include "llvm/ADT/SetVector.h"
#include <map>

using namespace llvm;

namespace tessera {

static constexpr int64_t MinInteriorTripCount = 8;

/// Calls `Visit` for each subscript in `Row` that is piecewise along `Dim`.
static void forEachPiecewiseSubscript(
    Loop &Row, unsigned Dim,
    function_ref<void(Statement &, isl::pw_aff &)> Visit) {
  for (const StatementPath &P : collectStatementsUnder(Row))
    for (Operation &Op : P.Stmt->Ops)
      if (Op.Element)
        for (isl::pw_aff &Subscript : Op.Element->Subscripts)
          if (!getSingleAff(Subscript) && !getCoefficient(Subscript, Dim))
            Visit(*P.Stmt, Subscript);
}

/// A lower rank means that `Piece` is more likely the interior one: not
/// clamped, mirrored or offset by the row length.
static std::tuple<bool, int, int64_t> rankPiece(const isl::aff &Piece,
                                                unsigned Dim) {
  int ParameterCount = 0;
  for (int Index = 0; Index < isl_aff_dim(Piece.get(), isl_dim_param); ++Index)
    ParameterCount +=
        isl_aff_involves_dims(Piece.get(), isl_dim_param, Index, 1);
  return {getCoefficient(Piece, Dim).value_or(0) <= 0, ParameterCount,
          std::abs(toInteger(Piece.constant_val().floor()))};
}

/// { [variables up to `Dim`] } in which `Subscript` equals its lowest-ranked
/// piece.
static isl::set computeInterior(const Nest &N, const Statement &S,
                                const isl::pw_aff &Subscript, unsigned Dim) {
  isl::set Points = S.Domain.intersect_params(N.Assumed);
  std::map<std::tuple<bool, int, int64_t>, isl::set> Pieces;
  Subscript.foreach_piece([&](const isl::set &PieceDomain,
                              const isl::multi_aff &Piece) {
    isl::set Interior = projectApproximately(Points, Dim + 1)
                            .subtract(projectApproximately(
                                Points.subtract(PieceDomain), Dim + 1));
    if (!Interior.is_empty() &&
        computeMaxInnermostExtent(Interior).value_or(MinInteriorTripCount) >=
            MinInteriorTripCount)
      Pieces.emplace(rankPiece(Piece.at(0), Dim), Interior);
  });
  return Pieces.empty() ? isl::set::empty(N.getSpace(Dim + 1))
                        : Pieces.begin()->second;
}

static bool peelRow(Nest &N, unsigned Id) {
  LoopCursor Cursor = findLoop(N, Id);
  unsigned Dim = Cursor.getDepth();
  std::optional<isl::set> Interior;
  forEachPiecewiseSubscript(
      Cursor.getLoop(), Dim,
      [&](const Statement &S, const isl::pw_aff &Subscript) {
        isl::set SubscriptInterior = computeInterior(N, S, Subscript, Dim);
        Interior = (Interior ? Interior->intersect(SubscriptInterior)
                             : SubscriptInterior)
                       .coalesce();
      });
  if (!Interior || Interior->n_basic_set() != 1 ||
      Interior->involves_locals() || Interior->is_empty())
    return false;
  // Rows with an empty interior fall back to the original loops.
  N.Assumed = N.Assumed.intersect(Interior->params()).coalesce();
  Interior = Interior->gist_params(N.Assumed);
  isl::set Before =
      appendDims(
          computeInnermostBound(*Interior, false).as_pw_multi_aff().at(0),
          Dim + 1)
          .gt_set(makeVariable(N.getSpace(Dim + 1), Dim));
  isl::set Parts[] = {Before, *Interior, Before.unite(*Interior).complement()};
  for (unsigned Part :
       partitionLoop(N, Id, std::size(Parts),
                     [&](unsigned PartIndex, unsigned, const Statement &S) {
                       return appendDims(Parts[PartIndex], S.getDepth());
                     })) {
    LoopCursor PartLoop = findLoop(N, Part);
    bool IsBoundary = !getIterations(PartLoop.getLoop(), Dim)
                           .intersect_params(N.Assumed)
                           .is_subset(*Interior);
    forEachPiecewiseSubscript(
        PartLoop.getLoop(), Dim,
        [&](const Statement &S, isl::pw_aff &Subscript) {
          Subscript =
              simplifyPieces(Subscript, S.Domain.intersect_params(N.Assumed));
        });
    for (const StatementPath &P : collectStatementsUnder(PartLoop.getLoop())) {
      P.Stmt->Domain = P.Stmt->Domain.gist_params(N.Assumed).coalesce();
      P.Stmt->IsBoundary = IsBoundary;
    }
    if (!IsBoundary)
      continue;
    // New dimension IDs exclude the boundary loops from plans for the interior.
    PartLoop.getLoop().DimensionId = PartLoop.getLoop().Id;
    for (const LoopCursor &Inner : collectLoops(PartLoop.getLoop().Children))
      Inner.getLoop().DimensionId = Inner.getLoop().Id;
  }
  return true;
}

bool peelBoundaries(Nest &N, unsigned Root) {
  // A row is an innermost loop along which the stored address varies.
  SmallSetVector<unsigned, 4> Rows;
  LoopCursor Cursor = findLoop(N, Root);
  for (const StatementPath &P : collectStatementsUnder(Cursor.getLoop()))
    if (const Access &Written = *P.Stmt->getEffect().Element;
        P.Loops.size() > 1 && N.Arrays[Written.Array].isProgramMemory() &&
        !Written.Subscripts.empty() &&
        getCoefficient(Written.Subscripts.back(), P.Stmt->getDepth() - 1)
            .value_or(0))
      Rows.insert(P.Loops.back()->Id);
  // Splitting a loop changes the IDs of the loops inside it.
  for (unsigned Id : SmallVector<unsigned>(Rows.getArrayRef()))
    for (const Loop *Outer : findLoop(N, Id).OuterLoops)
      Rows.remove(Outer->Id);
  return count_if(Rows, [&](unsigned Id) { return peelRow(N, Id); });
}

} // namespace tessera
