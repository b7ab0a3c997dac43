#include "polyhedral/lower/TiledStatement.h"
#include "polyhedral/support/LinearSystem.h"
#include <map>

using namespace llvm;

namespace tessera {

TiledStatement::TiledStatement(const ConstStatementPath &P, int64_t MaxRows,
                               int64_t MaxLanes)
    : Stmt(P.Stmt) {
  for (const Loop *L : P.Loops) {
    if (!L->isPoint())
      continue;
    int64_t Extent =
        L->Kind == Loop::MatrixReduction
            ? L->Extent
            : std::min(L->Extent, L->Kind == Loop::Vector ? MaxLanes : MaxRows);
    Axes.push_back({L, Extent, std::min(L->VectorWidth, Extent)});
  }
}

isl::set TiledStatement::restrictToAxes(isl::set Set) const {
  unsigned First = Set.tuple_dim() - Axes.size();
  for (auto [Index, A] : enumerate(Axes))
    Set = boundDim(Set, First + Index, 0, A.Extent - 1);
  return Set;
}

bool TiledStatement::hasDivisionAlongAxis() const {
  return hasDivisionOfDims(Stmt->Domain, getOuterDepth(), Axes.size());
}

isl::set TiledStatement::getPaddedDomain() const {
  return restrictToAxes(appendDims(
      projectOntoPrefix(Stmt->Domain, getOuterDepth()), Stmt->getDepth()));
}

isl::set TiledStatement::getUnmaskedDomain() const {
  isl::set Points = Stmt->Domain;
  for (const Operation &Op : Stmt->Ops)
    if (Op.Domain && Op.Kind != Operation::Test)
      Points = Points.intersect(*Op.Domain).coalesce();
  for (auto [Index, A] : enumerate(Axes))
    Points = quantifyUniversally(Points, getOuterDepth() + Index, A.Extent);
  return projectOntoPrefix(Points, getOuterDepth()).coalesce();
}

isl::set TiledStatement::projectOntoTile(unsigned Depth) const {
  return projectOut(Stmt->Domain, Depth, getOuterDepth() - Depth);
}

static SmallVector<int64_t, 4> getCoefficients(const Access &Element,
                                               unsigned Dim) {
  SmallVector<int64_t, 4> Slopes;
  for (const isl::pw_aff &Subscript : Element.Subscripts) {
    std::optional<int64_t> Slope = getCoefficient(Subscript, Dim);
    if (!Slope)
      return {};
    Slopes.push_back(*Slope);
  }
  return Slopes;
}

VectorStatement
TiledStatement::lower(const Nest &N, const isl::set &Context,
                      const std::optional<isl::set> &Live) const {
  VectorStatement Result{Stmt, Axes, std::vector<LoweredOp>(Stmt->Ops.size())};
  for (unsigned Dim = getOuterDepth(); Dim < Stmt->getDepth(); ++Dim) {
    std::vector<bool> Varies = Stmt->computeVaryingOps(Dim);
    for (auto [Id, Lowered] : enumerate(Result.Ops))
      Lowered.Varies.push_back(Axes[Dim - getOuterDepth()].Extent > 1 &&
                               (Varies[Id] || Stmt->Ops[Id].writes()));
  }

  isl::set Known = restrictToAxes(appendDims(Context, Stmt->getDepth()));
  isl::set Active = Axes.empty() ? Known.space().universe_set()
                                 : simplifyInContext(Stmt->Domain, Known);
  // Loads from a padded buffer assume that its padding is initialized.
  const std::optional<Access> &Stored = Stmt->getEffect().Element;
  bool MayRaise = (Stored && N.Arrays[Stored->Array].IsPadded) ||
                  any_of(Stmt->Ops, [](const Operation &Op) {
                    return Op.getFloatExceptions() != FloatExceptions::None;
                  });
  // Masks are costly, and most depend only on the axes that a value varies
  // with.
  std::map<SmallVector<bool, 3>, std::pair<isl::set, Expr>> SharedMasks;
  for (auto [Op, Lowered] : zip(Stmt->Ops, Result.Ops)) {
    if (Op.Function)
      Lowered.Value = toExpr(*Op.Function);
    if (Op.Kind == Operation::Test)
      Lowered.Value = toExpr(simplifyInContext(*Op.Domain, Known));
    if (Op.Element) {
      for (const isl::pw_aff &Subscript : Op.Element->Subscripts)
        Lowered.Subscripts.push_back(toExpr(Subscript));
      for (unsigned Dim = getOuterDepth(); Dim < Stmt->getDepth(); ++Dim)
        Lowered.Slopes.push_back(getCoefficients(*Op.Element, Dim));
    }

    if (Live && Op.writes() && Op.Type->isFloatingPointTy())
      Lowered.Live = toExpr(simplifyInContext(
          intersectUnsimplified(*Live, Known).coalesce(), Known));

    // Buffers and accumulators are allocated for complete tiles.
    bool IsUnmaskedLoad = Op.Kind == Operation::Load &&
                          !N.Arrays[Op.Element->Array].isProgramMemory();
    bool NeedsMask = IsUnmaskedLoad
                         ? MayRaise && Op.Type->isFloatingPointTy() &&
                               mayLoadUninitialized(N, Op)
                         : Op.needsGuard() ||
                               Op.getFloatExceptions() != FloatExceptions::None;
    if (!NeedsMask || (isUniverse(Active) && !Op.Domain))
      continue;
    auto ComputeMask = [&] {
      // The context's divisions would make the projection costly.
      isl::set Mask = intersectUnsimplified(
          restrictToAxes(Op.Domain ? Active.intersect(*Op.Domain) : Active),
          projectApproximately(Known, Known.tuple_dim()));
      // A value shared along an axis is active if any point that uses it is.
      for (auto [Index, Varies] : enumerate(Lowered.Varies))
        if (!Varies)
          Mask = eliminateDim(Mask, getOuterDepth() + Index);
      Mask = simplifyInContext(
          Mask.coalesce(),
          Live && Op.writes() ? intersectUnsimplified(Known, *Live) : Known);
      return std::pair(Mask, toExpr(Mask));
    };
    bool IsShared = !Op.Domain && !(Live && Op.writes());
    if (IsShared && !SharedMasks.contains(Lowered.Varies))
      SharedMasks.emplace(Lowered.Varies, ComputeMask());
    auto [Mask, MaskExpr] =
        IsShared ? SharedMasks.at(Lowered.Varies) : ComputeMask();
    (IsUnmaskedLoad ? Lowered.Live : Lowered.Mask) = std::move(MaskExpr);
    if (Op.Kind != Operation::Load || Op.PadsWithZeros || Lowered.Mask.isTrue())
      continue;
    isl::set First = Known;
    for (unsigned Dim = getOuterDepth(); Dim < Stmt->getDepth(); ++Dim)
      First = boundDim(First, Dim, 0, 0);
    Lowered.FirstIsActive = isUniverse(simplifyInContext(Mask, First));
  }
  return Result;
}

} // namespace tessera
