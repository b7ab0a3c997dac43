#include "polyhedral/transform/Reroll.h"
#include "polyhedral/support/Constraints.h"
#include "polyhedral/transform/LoopTransforms.h"
#include "polyhedral/transform/ScalarForwarding.h"
#include "llvm/IR/Instruction.h"

using namespace llvm;

namespace tessera {

/// Returns the functions that are non-negative exactly on `Piece`.
static std::vector<isl::aff> collectInequalities(const isl::basic_set &Piece) {
  std::vector<isl::aff> Inequalities;
  for (const auto &[Value, IsEquality] : getConstraints(Piece)) {
    Inequalities.push_back(Value);
    if (IsEquality)
      Inequalities.push_back(Value.neg());
  }
  return Inequalities;
}

namespace {

/// Rewrites one statement in the variable of the plain loop, which replaces the
/// unrolled loop's at `Dim`. The variable of its point loop disappears.
class StatementReroller {
public:
  StatementReroller(const UnrolledLoop &Unrolled, unsigned Dim, Statement &S,
                    UnrollOffset Offset)
      : Unrolled(Unrolled), Factor(Unrolled.Factor), Dim(Dim), S(S),
        Offset(Offset),
        Space(Unrolled.Tree.getSpace(S.getDepth() - Offset.Dim.has_value())),
        Plain(makeVariable(Space, Dim)), Zero(makeConstant(Space, 0)) {}
  bool run();

private:
  isl::multi_aff buildSubstitution(const isl::aff &Floor,
                                   const isl::aff &Point) const;
  isl::multi_aff buildExactSubstitution() const {
    return buildSubstitution(Plain.scale_down(Factor).floor(),
                             Plain.mod(Factor));
  }
  std::optional<int64_t> getPointCoefficient(const isl::pw_aff &Function) const;
  bool rewriteFunction(isl::pw_aff &Function) const;
  bool rewriteSet(isl::set &Set) const;
  bool rewriteAccess(Access &Element) const;

  const UnrolledLoop &Unrolled;
  int64_t Factor;
  unsigned Dim;
  Statement &S;
  UnrollOffset Offset;
  isl::space Space;
  isl::aff Plain;
  isl::aff Zero;
};

/// Compares the statements of two loop bodies, up to a renaming of their
/// private scalars.
class BodyMatcher {
public:
  BodyMatcher(DenseSet<ArrayId> Private, unsigned Dim)
      : Private(std::move(Private)), Dim(Dim) {}
  /// Ignores the domains. Lowers the alignments in `Kept` to those of `Other`.
  bool match(ArrayRef<StatementPath> Kept, ArrayRef<StatementPath> Other);

private:
  bool matchAccesses(Access &Kept, const Access &Other);
  bool matchOperations(Statement &Kept, OpId KeptId, const Statement &Other,
                       OpId OtherId);

  DenseSet<ArrayId> Private;
  unsigned Dim;
  DenseMap<ArrayId, ArrayId> KeptToOther;
  DenseMap<ArrayId, ArrayId> OtherToKept;
  /// The pairs of operations already visited in the current statements.
  DenseSet<std::pair<OpId, OpId>> Visited;
};

} // namespace

/// { [new loop variables] -> [old loop variables] }
isl::multi_aff
StatementReroller::buildSubstitution(const isl::aff &Floor,
                                     const isl::aff &Point) const {
  std::vector<isl::aff> Old =
      makeVariables(Space, Space.universe_set().tuple_dim());
  Old[Dim] = Floor;
  if (Offset.Dim)
    Old.insert(Old.begin() + *Offset.Dim, Point);
  return makeMultiAff(Space, Old);
}

std::optional<int64_t>
StatementReroller::getPointCoefficient(const isl::pw_aff &Function) const {
  return Offset.Dim ? getCoefficient(Function, *Offset.Dim) : 0;
}

bool StatementReroller::rewriteFunction(isl::pw_aff &Function) const {
  std::optional<int64_t> Step = getCoefficient(Function, Dim);
  if (!Step || *Step % Factor ||
      (Offset.Dim && getPointCoefficient(Function) != *Step / Factor))
    return false;
  Function =
      Function.pullback(buildSubstitution(Zero, Zero))
          .add(Plain.add_constant(-Offset.Constant).scale(*Step / Factor));
  return true;
}

/// Gives `Set` the points of all offsets. A bound on the unrolled loop becomes
/// one that is rounded to a multiple of the factor.
bool StatementReroller::rewriteSet(isl::set &Set) const {
  isl::set Result = isl::set::empty(Space);
  for (const isl::basic_set &Piece :
       getBasicSets(computeExplicitDivisions(Set))) {
    isl::set Bounded = Space.universe_set();
    for (const isl::aff &Inequality : collectInequalities(Piece)) {
      std::optional<int64_t> Step = getCoefficient(Inequality, Dim);
      std::optional<int64_t> PointStep = getPointCoefficient(Inequality);
      if (!Step || !PointStep)
        return false;
      isl::aff Rest = Inequality.pullback(buildSubstitution(Zero, Zero));
      if (*Step == *PointStep * Factor) {
        Bounded =
            Bounded.intersect(Plain.scale(*PointStep).add(Rest).ge_set(Zero));
      } else if (!*PointStep) {
        isl::aff Limit = Rest.scale_down(std::abs(*Step)).floor().scale(Factor);
        Bounded = Bounded.intersect(
            *Step > 0 ? Plain.ge_set(Limit.neg())
                      : Plain.le_set(Limit.add_constant(Factor - 1)));
      }
    }
    Result = Result.unite(Bounded);
  }
  isl::set Exact = Set.preimage(buildExactSubstitution());
  Set = Result.coalesce();
  return !hasDivisionOfDims(Set, 0, Set.tuple_dim()) && Set.is_equal(Exact);
}

bool StatementReroller::rewriteAccess(Access &Element) const {
  if (auto Scalar = Unrolled.PrivateScalars.find(Element.Array);
      Scalar != Unrolled.PrivateScalars.end()) {
    if (Scalar->second)
      Element.Subscripts.erase(Element.Subscripts.begin() + *Scalar->second);
    Element.Subscripts[Dim] =
        Element.Subscripts[Dim].scale(Factor).add(Offset.getFunction(S));
  }
  return all_of(Element.Subscripts, [&](isl::pw_aff &Subscript) {
    return rewriteFunction(Subscript);
  });
}

bool StatementReroller::run() {
  for (Operation &Op : S.Ops) {
    if (Op.Function && !rewriteFunction(*Op.Function))
      Op.Function = Op.Function->pullback(buildExactSubstitution());
    if (Op.Domain)
      Op.Domain = Op.Domain->gist(S.Domain);
    if ((Op.Domain && !rewriteSet(*Op.Domain)) ||
        (Op.Element && !rewriteAccess(*Op.Element)))
      return false;
  }
  return rewriteSet(S.Domain);
}

bool BodyMatcher::matchAccesses(Access &Kept, const Access &Other) {
  Kept.Alignment = std::min(Kept.Alignment, Other.Alignment);
  if (!Private.contains(Kept.Array) || !Private.contains(Other.Array))
    return Kept.hasSamePattern(Other);
  return KeptToOther.try_emplace(Kept.Array, Other.Array).first->second ==
             Other.Array &&
         OtherToKept.try_emplace(Other.Array, Kept.Array).first->second ==
             Kept.Array &&
         std::ranges::equal(drop_begin(Kept.Subscripts, Dim + 1),
                            drop_begin(Other.Subscripts, Dim + 1),
                            isPlainEqual);
}

static bool haveEquivalentSources(const Operation &A, const Operation &B) {
  if (A.Source == B.Source || A.Kind == Operation::Invariant)
    return A.Source == B.Source;
  if (A.Kind != Operation::Compute)
    return true;
  const auto *First = cast_or_null<Instruction>(A.Source);
  const auto *Second = cast_or_null<Instruction>(B.Source);
  return First && Second && !A.Element && First->isSameOperationAs(Second) &&
         First->hasSameSubclassOptionalData(Second);
}

bool BodyMatcher::matchOperations(Statement &Kept, OpId KeptId,
                                  const Statement &Other, OpId OtherId) {
  if (!Visited.insert({KeptId, OtherId}).second)
    return true;
  Operation &A = Kept.Ops[KeptId];
  const Operation &B = Other.Ops[OtherId];
  auto GetShape = [](const Operation &Op) {
    return std::tuple(Op.Kind, Op.Type, Op.Opcode, Op.Function.has_value(),
                      Op.Element.has_value(), Op.Pointer.has_value(),
                      Op.Domain.has_value(), Op.Predicate.has_value());
  };
  return GetShape(A) == GetShape(B) && haveEquivalentSources(A, B) &&
         (!A.Function || isPlainEqual(*A.Function, *B.Function)) &&
         (!A.Domain ||
          Other.Domain.intersect(*A.Domain).is_equal(Other.getDomain(B))) &&
         (!A.Element || matchAccesses(*A.Element, *B.Element)) &&
         std::ranges::equal(
             A.getInputs(), B.getInputs(), [&](OpId First, OpId Second) {
               return matchOperations(Kept, First, Other, Second);
             });
}

bool BodyMatcher::match(ArrayRef<StatementPath> Kept,
                        ArrayRef<StatementPath> Other) {
  return Kept.size() == Other.size() &&
         all_of(seq(Kept.size()), [&](size_t Index) {
           Statement &A = *Kept[Index].Stmt;
           const Statement &B = *Other[Index].Stmt;
           Visited.clear();
           return A.getDepth() == B.getDepth() &&
                  (!Index ||
                   getCommonDepth(Kept[Index - 1], Kept[Index]) ==
                       getCommonDepth(Other[Index - 1], Other[Index])) &&
                  matchOperations(A, A.Ops.size() - 1, B, B.Ops.size() - 1);
         });
}

/// Returns the IDs of the point loops. Fails if one encloses a statement whose
/// offset is not its variable.
static std::optional<DenseSet<unsigned>>
collectPointLoops(const UnrolledLoop &Unrolled, ArrayRef<StatementPath> Paths,
                  unsigned Dim) {
  DenseSet<unsigned> Ids;
  for (auto [P, Offset] : zip(Paths, Unrolled.Offsets))
    if (Offset.Dim)
      Ids.insert(P.Loops[*Offset.Dim - Dim]->Id);
  for (auto [P, Offset] : zip(Paths, Unrolled.Offsets))
    for (auto [Level, L] : enumerate(P.Loops))
      if (Ids.contains(L->Id) && Offset.Dim != Dim + Level)
        return std::nullopt;
  return Ids;
}

/// Replaces the loops `Ids` under `Root` with their bodies.
static void spliceLoops(Loop &Root, const DenseSet<unsigned> &Ids) {
  Root.Iterations.reset();
  for (Node &Child : std::exchange(Root.Children, {})) {
    Loop *L = Child.getLoop();
    if (L)
      spliceLoops(*L, Ids);
    if (L && Ids.contains(L->Id))
      append_range(Root.Children, L->Children);
    else
      Root.Children.push_back(std::move(Child));
  }
}

/// Keeps the statements of offset zero, if those of each other offset equal
/// them.
static bool removeRepeatedStatements(UnrolledLoop &Unrolled,
                                     const LoopCursor &Cursor) {
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  auto SelectStatements = [&](int64_t Constant) {
    std::vector<StatementPath> Selected;
    for (auto [P, Offset] : zip(Paths, Unrolled.Offsets))
      if (Offset.Dim || Offset.Constant == Constant)
        Selected.push_back(P);
    return Selected;
  };
  std::vector<StatementPath> Kept = SelectStatements(0);
  DenseSet<ArrayId> Private(from_range,
                            make_first_range(Unrolled.PrivateScalars));
  for (int64_t Constant = 1; Constant < Unrolled.Factor; ++Constant) {
    std::vector<StatementPath> Other = SelectStatements(Constant);
    if (!BodyMatcher(Private, Cursor.getDepth()).match(Kept, Other) ||
        !std::ranges::equal(Kept, Other, [](const auto &A, const auto &B) {
          return A.Stmt->Domain.is_equal(B.Stmt->Domain);
        }))
      return false;
  }
  for (auto [P, Offset] : zip(Paths, Unrolled.Offsets))
    if (Offset.Constant)
      P.Stmt->Domain = isl::set::empty(P.Stmt->Domain.space());
  removeEmptyNodes(Cursor.getLoop().Children);
  return true;
}

/// Removes the iterations that write only private scalars, such as those that
/// clear the unused accumulators of a partial tile.
static void removeDeadIterations(const UnrolledLoop &Unrolled,
                                 const LoopCursor &Cursor) {
  unsigned Depth = Cursor.getDepth() + 1;
  isl::set Live = isl::set::empty(Unrolled.Tree.getSpace(Depth));
  SmallVector<Statement *> Rounded;
  for (const StatementPath &P : collectStatementsUnder(Cursor.getLoop()))
    if (!Unrolled.PrivateScalars.contains(P.Stmt->getEffect().Element->Array) ||
        any_of(drop_end(P.Stmt->Ops), std::mem_fn(&Operation::hasEffect)))
      Live = Live.unite(projectApproximately(P.Stmt->Domain, Depth));
    else if (P.Stmt->Domain.involves_locals())
      Rounded.push_back(P.Stmt);
  for (Statement *S : Rounded) {
    isl::set Needed = appendDims(Live.coalesce(), S->getDepth())
                          .gist_params(Unrolled.Tree.Assumed);
    S->Domain = S->Domain.gist(Needed).intersect(Needed).coalesce();
  }
}

std::optional<Nest> rerollLoop(UnrolledLoop Unrolled) {
  LoopCursor Cursor = findLoop(Unrolled.Tree, Unrolled.Id);
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  std::optional<DenseSet<unsigned>> PointLoops =
      collectPointLoops(Unrolled, Paths, Cursor.getDepth());
  if (!PointLoops)
    return std::nullopt;
  bool IsRepeated = false;
  bool IsRounded = false;
  for (auto [P, Offset] : zip(Paths, Unrolled.Offsets)) {
    if (!StatementReroller(Unrolled, Cursor.getDepth(), *P.Stmt, Offset).run())
      return std::nullopt;
    IsRepeated |= !Offset.Dim;
    IsRounded |= P.Stmt->Domain.involves_locals();
  }
  bool SharesScalars =
      PointLoops->size() > 1 && !Unrolled.PrivateScalars.empty();
  if (!IsRepeated && !IsRounded && !SharesScalars)
    return std::nullopt;
  spliceLoops(Cursor.getLoop(), *PointLoops);
  if (IsRepeated && !removeRepeatedStatements(Unrolled, Cursor))
    return std::nullopt;
  removeDeadIterations(Unrolled, Cursor);
  return std::move(Unrolled.Tree);
}

/// Returns the value of the variable `Dim` of `Other` at which its store equals
/// that of `Kept`, as a function of the variables of `Kept` up to `Dim`.
static std::optional<isl::aff>
alignStores(const Statement &Kept, const Statement &Other, unsigned Dim) {
  if (Kept.getDepth() == Other.getDepth())
    for (auto [A, B] : zip(Kept.getEffect().Element->Subscripts,
                           Other.getEffect().Element->Subscripts))
      if (getCoefficient(B, Dim) == 1 &&
          !involvesDims(A.sub(B), Dim, Kept.getDepth() - Dim))
        return getSingleAff(truncateDims(
            A.sub(B).add(makeVariable(Kept.Domain.space(), Dim)), Dim + 1));
  return std::nullopt;
}

void absorbRemainderLoop(Nest &N, unsigned Id) {
  LoopCursor Main = findLoop(N, Id);
  LoopCursor Next = Main;
  if (++Next.Index == Main.Siblings->size() || !Next.getNode().getLoop())
    return;
  unsigned Dim = Main.getDepth();
  std::vector<StatementPath> Kept = collectStatementsUnder(Main.getLoop());
  Node Remainder = Next.getNode();
  std::vector<StatementPath> Other =
      collectStatementsUnder(*Remainder.getLoop());
  if (std::optional<isl::aff> Old =
          alignStores(*Kept.back().Stmt, *Other.back().Stmt, Dim))
    substituteVariable(Remainder, Dim, *Old);
  DenseSet<ArrayId> Private = findPrivateScalars(N, Main);
  Private.insert_range(findPrivateScalars(N, Next));
  if (!BodyMatcher(Private, Dim).match(Kept, Other))
    return;

  isl::set Context = computeSimpleHull(N.Assumed);
  auto ComputeIterations = [&](ArrayRef<StatementPath> Paths) {
    isl::set Union = isl::set::empty(N.getSpace(Dim + 1));
    for (const StatementPath &P : Paths)
      Union = Union.unite(projectOntoPrefix(P.Stmt->Domain, Dim + 1));
    return Union.intersect_params(Context).coalesce();
  };
  isl::map Pairs = restrictToEqualPrefix(
      ComputeIterations(Kept).product(ComputeIterations(Other)).unwrap(), Dim);
  if (!Pairs.is_subset(restrictToPositiveDistance(Pairs, Dim)))
    return;
  std::vector<isl::set> Domains;
  for (auto [A, B] : zip(Kept, Other)) {
    isl::set Union =
        A.Stmt->Domain.unite(B.Stmt->Domain).intersect_params(Context);
    isl::set Hull =
        computeSimpleHull(projectApproximately(Union, Union.tuple_dim()));
    if (!Hull.intersect_params(Context).is_subset(Union))
      return;
    Domains.push_back(Hull.gist_params(Context));
  }
  for (auto [P, Domain] : zip(Kept, Domains))
    P.Stmt->Domain = Domain;
  Main.Siblings->erase(Main.Siblings->begin() + Next.Index);
}

} // namespace tessera
