// Finds the factor of an unrolled loop, and the offset of each statement.
#include "polyhedral/transform/LoopTransforms.h"
#include "polyhedral/transform/Reroll.h"
#include "polyhedral/transform/ScalarForwarding.h"
#include "polyhedral/transform/Tile.h"
#include <numeric>

using namespace llvm;

namespace tessera {

isl::aff UnrollOffset::getFunction(const Statement &S) const {
  return Dim ? makeVariable(S.Domain.space(), *Dim)
             : makeConstant(S.Domain.space(), Constant);
}

/// Returns the greatest common divisor of the coefficients of the variable of
/// the loop at `Cursor`, in subscripts other than those that expand a scalar.
static int64_t computeFactor(const Nest &N, const LoopCursor &Cursor) {
  unsigned Dim = Cursor.getDepth();
  int64_t Factor = 0;
  for (const StatementPath &P : collectStatementsUnder(Cursor.getLoop()))
    for (const Operation &Op : P.Stmt->Ops)
      if (Op.Element)
        for (const isl::pw_aff &Subscript : Op.Element->Subscripts)
          if (N.Arrays[Op.Element->Array].Kind != Array::Scalar ||
              !isPlainEqual(Subscript,
                            makeVariable(P.Stmt->Domain.space(), Dim)))
            if (Factor = std::gcd(Factor,
                                  getCoefficient(Subscript, Dim).value_or(1));
                Factor == 1)
              return 1;
  return Factor;
}

/// Makes the inner loops that start at a tile of the loop at `Cursor` count
/// from zero.
static void makePointLoopsRelative(const LoopCursor &Cursor) {
  for (const LoopCursor &Inner : collectLoops(Cursor.getLoop().Children)) {
    unsigned Dim = Cursor.getDepth() + 1 + Inner.getDepth();
    isl::set Iterations = getIterations(Inner.getLoop(), Dim);
    std::optional<isl::aff> Start = getSingleAff(
        computeInnermostBound(Iterations, false).as_pw_multi_aff().at(0));
    if (Start && getCoefficient(*Start, Cursor.getDepth()) > 1)
      substituteVariable(Inner.getNode(), Dim,
                         getSingleAff(appendDims(*Start, Dim + 1))
                             ->add(makeVariable(Iterations.space(), Dim)));
  }
}

/// Splits the last subscript of `Element` into a row and a column that is in
/// [0, `RowLength`) throughout `S`.
static bool splitLastSubscript(const Statement &S, Access &Element,
                               int64_t RowLength) {
  isl::space Space = S.Domain.space();
  isl::pw_aff Flat = Element.Subscripts.back();
  isl::aff Row = makeConstant(Space, 0);
  isl::aff Column = Row;
  for (unsigned Dim : seq(S.getDepth())) {
    int64_t Step = getCoefficient(Flat, Dim).value_or(0);
    Row = Row.add(makeVariable(Space, Dim).scale(Step / RowLength));
    Column = Column.add(makeVariable(Space, Dim).scale(Step % RowLength));
  }
  std::optional<int64_t> Constant =
      getConstantDifference(Flat, Row.scale(RowLength).add(Column));
  if (!Constant)
    return false;
  Element.Subscripts.back() = Row.add_constant(*Constant / RowLength);
  Element.Subscripts.push_back(Column.add_constant(*Constant % RowLength));
  return S.Domain.is_subset(getIntervalPreimage(
      Element.Subscripts.back(), makeConstant(Space, 0), RowLength));
}

/// Gives rows of `RowLength` elements to each private array of the loop `Id`
/// whose last dimension is longer. Returns false if there is none, or if an
/// access does not fit, and may then leave `N` inconsistent.
static bool delinearizePrivateArrays(Nest &N, unsigned Id, int64_t RowLength) {
  DenseSet<ArrayId> Scalars = findPrivateScalars(N, findLoop(N, Id));
  DenseSet<ArrayId> Private;
  for (const StatementPath &P : collectStatements(N.Root))
    if (const Access &Element = *P.Stmt->getEffect().Element;
        Scalars.contains(Element.Array) &&
        countExpandedDims(*P.Stmt, Element) < Element.Subscripts.size())
      Private.insert(Element.Array);
  DenseSet<ArrayId> Flat;
  SmallVector<std::pair<unsigned, unsigned>> FlatLoops;
  for (const StatementPath &P : collectStatements(N.Root)) {
    const Statement &S = *P.Stmt;
    const Access &Element = *S.getEffect().Element;
    if (!Private.contains(Element.Array))
      continue;
    isl::val Last =
        Element.Subscripts.back().intersect_domain(S.Domain).max_val();
    if (!Last.is_int() || Last.lt(RowLength))
      continue;
    Flat.insert(Element.Array);
    // A memset of the whole array is a single loop.
    if (const Loop &L = *P.Loops.back();
        L.Id != Id && L.Children.size() == 1 &&
        isPlainEqual(Element.Subscripts.back(),
                     makeVariable(S.Domain.space(), S.getDepth() - 1)))
      FlatLoops.emplace_back(L.Id, L.DimensionId);
  }
  for (auto [LoopId, DimensionId] : FlatLoops)
    tileLoops(N, LoopId, TileDim{DimensionId, RowLength});
  for (const StatementPath &P : collectStatements(N.Root))
    for (Operation &Op : P.Stmt->Ops)
      if (Op.Element && Flat.contains(Op.Element->Array) &&
          !splitLastSubscript(*P.Stmt, *Op.Element, RowLength))
        return false;
  return !Flat.empty();
}

namespace {

class OffsetMatcher {
public:
  OffsetMatcher(UnrolledLoop &Unrolled, const LoopCursor &Cursor)
      : Unrolled(Unrolled), Dim(Cursor.getDepth()),
        Paths(collectStatementsUnder(Cursor.getLoop())),
        Private(findPrivateScalars(Unrolled.Tree, Cursor)),
        Offsets(Paths.size()) {}
  bool run();

private:
  /// An access to a private scalar by the statement at `Index`.
  struct ScalarUse {
    size_t Index;
    const Access *Element;
  };

  std::optional<UnrollOffset> findPointLoop(const Statement &S) const;
  std::optional<UnrollOffset> computeStoreOffset(const Statement &S) const;
  std::optional<UnrollOffset> parseOffset(const ScalarUse &Use,
                                          unsigned SubscriptIndex) const;
  bool propagateOffsets(ArrayId Scalar, ArrayRef<ScalarUse> Uses);

  UnrolledLoop &Unrolled;
  unsigned Dim;
  std::vector<StatementPath> Paths;
  DenseSet<ArrayId> Private;
  std::vector<std::optional<UnrollOffset>> Offsets;
};

} // namespace

std::optional<UnrollOffset>
OffsetMatcher::findPointLoop(const Statement &S) const {
  for (const Operation &Op : reverse(S.Ops))
    if (Op.Element && !Private.contains(Op.Element->Array))
      for (const isl::pw_aff &Subscript : Op.Element->Subscripts)
        if (int64_t Step =
                getCoefficient(Subscript, Dim).value_or(0) / Unrolled.Factor)
          for (unsigned Point : seq(Dim + 1, S.getDepth()))
            if (getCoefficient(Subscript, Point) == Step &&
                getConstantBounds(S.Domain, Point) ==
                    std::pair<int64_t, int64_t>(0, Unrolled.Factor - 1))
              return UnrollOffset{Point};
  return std::nullopt;
}

/// Derives the offset of `S` from the distance between its store and the first
/// of the stores to that array.
std::optional<UnrollOffset>
OffsetMatcher::computeStoreOffset(const Statement &S) const {
  const Access &Element = *S.getEffect().Element;
  for (auto [Index, Subscript] : enumerate(Element.Subscripts)) {
    int64_t Step = getCoefficient(Subscript, Dim).value_or(0) / Unrolled.Factor;
    if (!Step)
      continue;
    int64_t Offset = 0;
    for (const StatementPath &P : Paths)
      if (const Access &Other = *P.Stmt->getEffect().Element;
          Other.Array == Element.Array && P.Stmt->getDepth() == S.getDepth())
        Offset = std::max(
            Offset, getConstantDifference(Subscript, Other.Subscripts[Index])
                            .value_or(0) /
                        Step);
    if (Offset < Unrolled.Factor)
      return UnrollOffset{.Constant = Offset};
  }
  return std::nullopt;
}

std::optional<UnrollOffset>
OffsetMatcher::parseOffset(const ScalarUse &Use,
                           unsigned SubscriptIndex) const {
  const Statement &S = *Paths[Use.Index].Stmt;
  const isl::pw_aff &Subscript = Use.Element->Subscripts[SubscriptIndex];
  if (std::optional<int64_t> Constant =
          getConstantDifference(Subscript, makeConstant(S.Domain.space(), 0));
      Constant >= 0 && Constant < Unrolled.Factor)
    return UnrollOffset{.Constant = *Constant};
  for (unsigned Point : seq(Dim + 1, S.getDepth()))
    if (isPlainEqual(Subscript, makeVariable(S.Domain.space(), Point)) &&
        S.Domain.is_subset(boundDim(S.Domain, Point, 0, Unrolled.Factor - 1)))
      return UnrollOffset{Point};
  return std::nullopt;
}

/// Extends the known offsets to all `Uses` of `Scalar`, so that no element
/// passes from one offset to another. Returns false if none is known yet, or if
/// they conflict.
bool OffsetMatcher::propagateOffsets(ArrayId Scalar, ArrayRef<ScalarUse> Uses) {
  const ScalarUse *Known = find_if(Uses, [&](const ScalarUse &Use) {
    return Offsets[Use.Index].has_value();
  });
  if (Known == Uses.end())
    return false;
  auto TryAssign = [&](std::optional<unsigned> SubscriptIndex) {
    std::vector<std::optional<UnrollOffset>> Assigned = Offsets;
    for (const ScalarUse &Use : Uses) {
      std::optional<UnrollOffset> Offset =
          SubscriptIndex ? parseOffset(Use, *SubscriptIndex)
                         : Offsets[Known->Index];
      if (!Offset || Assigned[Use.Index].value_or(*Offset) != *Offset)
        return false;
      Assigned[Use.Index] = Offset;
    }
    Offsets = std::move(Assigned);
    Unrolled.PrivateScalars[Scalar] = SubscriptIndex;
    return true;
  };
  return (!Offsets[Known->Index]->Dim && TryAssign(std::nullopt)) ||
         any_of(seq<unsigned>(Dim + 1, Known->Element->Subscripts.size()),
                TryAssign);
}

bool OffsetMatcher::run() {
  MapVector<ArrayId, SmallVector<ScalarUse>> Pending;
  for (auto [Index, P] : enumerate(Paths)) {
    const Statement &S = *P.Stmt;
    for (const Operation &Op : S.Ops)
      if (Op.Element && Private.contains(Op.Element->Array))
        Pending[Op.Element->Array].push_back({Index, &*Op.Element});
    if (!Private.contains(S.getEffect().Element->Array))
      Offsets[Index] =
          findPointLoop(S).or_else([&] { return computeStoreOffset(S); });
  }
  for (size_t PreviousCount = 0; PreviousCount != Pending.size();) {
    PreviousCount = Pending.size();
    Pending.remove_if([&](const auto &Entry) {
      return propagateOffsets(Entry.first, Entry.second);
    });
  }
  if (!Pending.empty() || is_contained(Offsets, std::nullopt))
    return false;
  for (const std::optional<UnrollOffset> &Offset : Offsets)
    Unrolled.Offsets.push_back(*Offset);
  return true;
}

std::optional<UnrolledLoop> matchUnrolledLoop(Nest &N, unsigned Id) {
  if (computeFactor(N, findLoop(N, Id)) == 1)
    return std::nullopt;
  UnrolledLoop Unrolled{N, Id};
  makePointLoopsRelative(findLoop(Unrolled.Tree, Id));
  Unrolled.Factor = computeFactor(N, findLoop(Unrolled.Tree, Id));
  if (Unrolled.Factor < 2)
    return std::nullopt;
  forwardSharedScalars(Unrolled.Tree);
  auto MatchOffsets = [&] {
    Unrolled.PrivateScalars.clear();
    return OffsetMatcher(Unrolled, findLoop(Unrolled.Tree, Id)).run();
  };
  if (MatchOffsets() ||
      (delinearizePrivateArrays(Unrolled.Tree, Id, Unrolled.Factor) &&
       MatchOffsets()))
    return Unrolled;
  return std::nullopt;
}

} // namespace tessera
