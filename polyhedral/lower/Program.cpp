#include "polyhedral/lower/Program.h"
#include "polyhedral/lower/TiledStatement.h"

using namespace llvm;

namespace tessera {
namespace {

/// Accumulates the bounding box of subscripts.
class BoxBuilder {
public:
  /// The box is valid for the parameter values in `Valid`.
  explicit BoxBuilder(const isl::set &Valid)
      : Context(computeSimpleHull(Valid)) {}

  void add(const isl::set &Domain, ArrayRef<isl::pw_aff> Subscripts) {
    isl::set Elements = makeGraph(Domain, Subscripts).range();
    Elements = projectApproximately(Elements, Subscripts.size())
                   .intersect_params(Context);
    Union = Union ? Union->unite(Elements) : Elements;
  }

  Box finish() const {
    isl::set Elements = Union->coalesce();
    Box Result{toExpr(
        projectApproximately(Elements, 0).coalesce().gist_params(Context))};
    for (unsigned Dim = 0; Dim < Elements.tuple_dim(); ++Dim) {
      isl::set Values = projectApproximately(
          projectOut(projectOntoPrefix(Elements, Dim + 1), 0, Dim), 1);
      Result.Ranges.push_back(
          computeLastDimBounds(Values.coalesce().gist_params(Context)));
    }
    return Result;
  }

private:
  isl::set Context;
  std::optional<isl::set> Union;
};

} // namespace

static Box computeBox(const isl::set &Valid, const isl::set &Domain,
                      ArrayRef<isl::pw_aff> Subscripts) {
  BoxBuilder Builder(Valid);
  Builder.add(Domain, Subscripts);
  return Builder.finish();
}

static void addMinIterationChecks(const Nest &N,
                                  const std::vector<MinIterationCheck> &Checks,
                                  MinIterationChecks &Lists) {
  if (!Checks.empty())
    Lists.emplace_back();
  for (const MinIterationCheck &Check : Checks) {
    const isl::set &Iterations = Check.Iterations;
    std::vector<isl::pw_aff> Variables;
    append_range(Variables,
                 makeVariables(Iterations.space(), Iterations.tuple_dim()));
    Lists.back().emplace_back(computeBox(N.Assumed, Iterations, Variables),
                              &Check);
  }
}

/// The statements whose accesses the alias check covers.
static std::vector<ConstStatementPath> collectCheckedStatements(const Nest &N) {
  std::vector<ConstStatementPath> Statements = collectStatements(N.Root);
  append_range(Statements, collectStatements(N.CheckInspector));
  return Statements;
}

static void addExtents(const Nest &N, ArrayRef<Array::KindType> Kinds,
                       Program &Result) {
  std::map<ArrayId, BoxBuilder> Builders;
  for (const ConstStatementPath &P : collectCheckedStatements(N))
    for (const Operation &Op : P.Stmt->Ops) {
      if (!Op.Element)
        continue;
      const Array &A = N.Arrays[Op.Element->Array];
      if (!is_contained(Kinds, A.Kind))
        continue;
      // Loads from a buffer are never masked.
      isl::set Domain = A.isProgramMemory() || Op.writes()
                            ? P.Stmt->getDomain(Op)
                            : TiledStatement(P).getPaddedDomain();
      // A directive's tile may be far larger than its loop, which only an
      // integer projection shows.
      if (A.IsRequested)
        Domain = Domain.detect_equalities();
      Builders.try_emplace(Op.Element->Array, N.Assumed)
          .first->second.add(Domain, Op.Element->Subscripts);
    }
  for (const auto &[Id, Builder] : Builders)
    Result.Extents[Id] = Builder.finish();
}

/// Wraps `Inspector` in loops, with a single iteration for each dimension in
/// which it is invariant.
static Body buildMinimalLoopNest(Statement Inspector) {
  Inspector.CompleteTiles.clear();
  bool Unconditional = none_of(
      Inspector.Ops, [](const Operation &Op) { return Op.Domain.has_value(); });
  for (unsigned Dim = 0; Unconditional && Dim < Inspector.getDepth(); ++Dim)
    if (none_of(seq<OpId>(Inspector.Ops.size()),
                [&](OpId Id) { return Inspector.varies(Id, Dim); }))
      Inspector.Domain =
          boundDim(eliminateDim(Inspector.Domain, Dim), Dim, 0, 0);

  Body Tree{Inspector};
  for (unsigned Dim = 0; Dim < Inspector.getDepth(); ++Dim)
    Tree = {Loop{.Children = std::move(Tree)}};
  return Tree;
}

/// Returns a statement that visits the pointers of the indirect load `Read`.
static Statement createInspectorStatement(const Statement &S, OpId Read) {
  Statement Inspector = S.extractSlice(Read);
  Operation &Last = Inspector.Ops.back();
  Last.Kind = Operation::Inspect;
  Inspector.Domain = Inspector.getDomain(Last);
  Last.Domain.reset();
  Last.Element->Subscripts.clear();
  return Inspector;
}

Program lower(const Nest &Source, const Plan &P, const Machine &Target,
              bool IsolateRegisterTiles) {
  const Nest &N = P.Tree;
  Program Result{.PlannedNest = &N,
                 .Target = Target,
                 .NeedsThreads = P.Partitioning != ThreadPartitioning::None &&
                                 !P.SerialChecks,
                 .Assumptions = toExpr(N.Assumed)};
  for (const HoistedInstruction &H : N.Hoists)
    Result.HoistGuards.push_back(toExpr(H.Guard));
  for (int Index = 0; Index < isl_set_dim(N.Assumed.get(), isl_dim_param);
       ++Index)
    Result.BoundedParameters.emplace_back(
        isl_set_get_dim_name(N.Assumed.get(), isl_dim_param, Index));
  MinIterationChecks &ThreadChecks =
      P.SerialChecks ? Result.ParallelChecks : Result.KernelChecks;
  addMinIterationChecks(N, P.IterationChecks, ThreadChecks);
  addMinIterationChecks(N, P.ParallelChecks, ThreadChecks);
  if (P.SerialChecks)
    addMinIterationChecks(N, *P.SerialChecks, Result.KernelChecks);
  for (const HoistedInstruction &H : N.Hoists)
    Result.EarlyNoWrapCount =
        std::max(Result.EarlyNoWrapCount, H.AssumptionCount);
  for (auto [Index, Flat] : enumerate(N.NoWrapAssumptions))
    Result.NoWrapRanges.push_back(computeBox(
        Index < Result.EarlyNoWrapCount ? N.Assumed.space().universe_set()
                                        : N.Assumed,
        Flat.Domain, Flat.Subscripts));
  addExtents(Source, {Array::Memory, Array::Jagged, Array::Indirect}, Result);
  addExtents(N, {Array::Buffer}, Result);
  auto AddInspector = [&](std::list<InspectorLoop> &Inspectors,
                          const Statement &Inspector) {
    InspectorLoop &Added = Inspectors.emplace_back(
        Inspector.getEffect().Element->Array, buildMinimalLoopNest(Inspector));
    Added.Loops = scan(N, Added.Tree, TileVariants::Generic);
  };
  for (const ConstStatementPath &S : collectCheckedStatements(Source))
    for (auto [Id, Op] : enumerate(S.Stmt->Ops))
      if (Op.Element && N.Arrays[Op.Element->Array].Kind == Array::Indirect)
        AddInspector(Result.IndirectReadInspectors,
                     createInspectorStatement(*S.Stmt, Id));
  for (const Statement &Premise : N.SpeculatedPredicates)
    AddInspector(Result.PredicateInspectors, Premise);
  Result.CheckInspector =
      scan(Source, Source.CheckInspector, TileVariants::Generic);
  Result.RowInspector =
      scan(Source, Source.RowInspector, TileVariants::Generic);
  Result.Loops = scan(N, N.Root,
                      !IsolateRegisterTiles ? TileVariants::Generic
                      : P.HasLongRows       ? TileVariants::Complete
                      : Result.NeedsThreads ? TileVariants::Narrow
                                            : TileVariants::HalfHeight);
  return Result;
}

} // namespace tessera
