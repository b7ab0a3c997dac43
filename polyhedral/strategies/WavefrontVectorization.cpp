// Vectorizes a table across skewed rows, which pass their results on in
// registers.
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/Partition.h"
#include "polyhedral/transform/Tile.h"
#include "polyhedral/transform/WavefrontStrip.h"
#include <set>

using namespace llvm;

namespace tessera {

/// The statements that only reduce results, as a search for the best entry
/// does. They can run after the strip.
static std::set<unsigned> findTrailingReductions(const LoopNestInfo &Info) {
  std::set<ArrayId> ReducedArrays;
  for (const Statement *S : Info.Statements)
    if (const Access &Written = *S->getEffect().Element;
        !Written.involves(Info.Depth) && !Written.involves(Info.Depth + 1))
      ReducedArrays.insert(Written.Array);
  std::set<unsigned> Trailing;
  for (const Statement *S : Info.Statements)
    if (any_of(S->Ops, [&](const Operation &Op) {
          return Op.Element && ReducedArrays.contains(Op.Element->Array);
        })) {
      ReducedArrays.insert(S->getEffect().Element->Array);
      Trailing.insert(S->Original);
    }
  return Trailing;
}

/// Whether the operation needs no scalarization.
static bool isVectorizable(const LoopNestInfo &Info, const Statement &S,
                           const Operation &Op, bool IsCarried) {
  if (!Op.Element)
    return !Op.needsGuard();
  Array::KindType Kind = Info.N.Arrays[Op.Element->Array].Kind;
  return (Kind <= Array::Jagged || Kind == Array::Scalar) &&
         getStrideKind(Info.N, S, Op, Info.Depth + 1) != StrideKind::NonUnit &&
         (!Op.Predicate || IsCarried ||
          (!Op.writes() &&
           getStrideKind(Info.N, S, Op, Info.Depth) != StrideKind::NonUnit));
}

static Result<WavefrontStrip>
chooseStrip(const LoopNestInfo &Info, ArrayRef<const Statement *> Statements,
            const Machine &Target) {
  int64_t Width = std::min(Info.getVectorWidth(1, Target.VectorBits),
                           tuning::MaxWavefrontRows);
  std::optional<std::vector<UniformDependence>> Neighbours =
      Width >= tuning::MinWavefrontLanes ? findUniformDependences(Statements)
                                         : std::nullopt;
  if (!Neighbours ||
      none_of(*Neighbours,
              [](const UniformDependence &Edge) { return Edge.RowDistance; }) ||
      none_of(*Neighbours, [](const UniformDependence &Edge) {
        return !Edge.RowDistance && Edge.ColumnDistance;
      }))
    return rejectAsInapplicable(
        "it lacks uniform dependences along both loops");
  WavefrontStrip Shape{.RowCount =
                           std::min(tuning::MaxWavefrontRows,
                                    tuning::MaxWavefrontVectors * Width),
                       .VectorWidth = Width,
                       .UniformDependences = *Neighbours};
  for (auto [Position, S] : enumerate(Statements)) {
    Shape.Statements.push_back(S->Original);
    for (auto [Id, Op] : enumerate(S->Ops))
      if (!isVectorizable(
              Info, *S, Op,
              any_of(*Neighbours, [&](const UniformDependence &Edge) {
                return Edge.Reader == Position && Edge.Load == Id;
              })))
        return rejectAsInapplicable("an operation" + formatLine(Op.Location) +
                                    " would be scalarized");
  }
  return Shape;
}

/// The points at which every uniform dependence's source can be loaded whatever
/// the conditions, as the loops write it. They are in the source's variables.
static isl::set getInteriorPoints(ArrayRef<const Statement *> Statements,
                                  const WavefrontStrip &Shape) {
  const Statement &First = *Statements.front();
  isl::set Inner = First.Domain;
  for (const UniformDependence &Edge : Shape.UniformDependences)
    if (Statements[Edge.Reader]->Ops[Edge.Load].Predicate)
      Inner = Inner.intersect(Edge.getReadersOf(First.Domain));
  return Inner.apply(First.ToOriginal->as_map());
}

/// Returns the loop over the rows that is left with the other statements.
static unsigned
distributeTrailingReductions(Nest &N, unsigned Root,
                             const std::set<unsigned> &Trailing) {
  std::vector<StatementPath> Paths =
      collectStatementsUnder(findLoop(N, Root).getLoop());
  const Loop *Row =
      findDeepestStatement(findLoop(N, Root).getLoop()).Loops.back();
  std::vector<unsigned> Parts;
  Parts.reserve(Paths.size());
  for (const StatementPath &Path : Paths)
    Parts.push_back(Path.Loops.back() == Row
                        ? Trailing.contains(Path.Stmt->Original)
                        : is_contained(Parts, 1));
  return distributeStatements(N, Root, Parts).front();
}

/// The statements of the innermost loop that the vectors run.
static std::vector<const Statement *>
getStripStatements(const LoopNestInfo &Info,
                   const std::set<unsigned> &Trailing) {
  std::vector<const Statement *> Statements;
  for (const Statement *S : Info.Statements)
    if (!Trailing.contains(S->Original) &&
        !S->Domain.is_disjoint(Info.Deepest->Domain))
      Statements.push_back(S);
  return Statements;
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (!Context.Opts.RegisterLevel.Enabled || Context.FitsCache)
    return rejectAsInapplicable("register tiling is off, or the data is small");
  const LoopNestInfo &Info = Model.getInfo();
  const isl::set &Points = Info.Deepest->Domain;
  if (Info.Levels.size() != 2 || Info.Levels[1].IsParallel ||
      Points.n_basic_set() > 1 || Points.involves_locals() ||
      getLoopIds(findLoop(N, Info.getRootId()).getLoop().Children).size() > 1)
    return rejectAsInapplicable(
        "it is not a convex table with a sequential row");
  if (Info.Ops.size() > tuning::MaxWavefrontOperations)
    return rejectAsInapplicable("its body has " + Twine(Info.Ops.size()) +
                                " operations, and the limit is " +
                                Twine(tuning::MaxWavefrontOperations));
  std::vector<const Statement *> Statements =
      getStripStatements(Info, findTrailingReductions(Info));
  if (Statements.empty() || !all_of(Statements, [&](const Statement *S) {
        return S->Domain.is_equal(Points);
      }))
    return rejectAsInapplicable("its statements differ in their iterations");
  // In the skewed blocks of a pipeline, the pieces of more statements would
  // take too long to check.
  if (Context.Partitioning != ThreadPartitioning::None && Info.Depth &&
      Statements.size() > 1)
    return rejectAsInapplicable("it has several statements in a pipeline");
  Result<WavefrontStrip> Strip = chooseStrip(Info, Statements, Context.Target);
  if (!Strip)
    return std::unexpected(Strip.error());
  auto IsInRegisters = [&](const UniformDependence &Dependence) {
    return Strip->getStepDistance(Dependence) <= WavefrontStepsPerTile &&
           Dependence.RowDistance < Strip->VectorWidth;
  };
  CandidateList Candidates;
  for (; all_of(Strip->UniformDependences, IsInRegisters) &&
         Strip->Skew <= WavefrontStepsPerTile;
       ++Strip->Skew)
    Candidates.push_back(
        {{"skew", Strip->Skew}, {"width", Strip->VectorWidth}});
  return Candidates;
}

static CostFunction estimateCandidate(const NestCost &Model,
                                      const Parameters &Values,
                                      const PlanContext &) {
  int64_t Width = Values.at("width");
  auto Skew = static_cast<double>(Values.at("skew"));
  const BodyCost &Body = Model.getDeepest();
  double Cycles = tuning::WavefrontShuffleSlowdown *
                  Body.estimateThroughput(Width) / static_cast<double>(Width);
  // Each element of a table is transposed into the lanes or out of them.
  for (const OperationInfo &Op : Body.Info.Ops)
    if (Op.StrideKinds[0] == StrideKind::NonUnit && !Op.RepeatsField)
      Cycles += tuning::TransposeCycles *
                static_cast<double>(getTypeBytes(Op.getOperation().Type)) / 8;
  return [=, &Model, &Body](const ProblemSize &Size) {
    double RampShare = tuning::MaxWavefrontRows * Skew /
                       Size.getTripCount(Body.Info.Levels[1]);
    return Model.estimateWithDeepest(
        Size, overlapWithTraffic(
                  Cycles * (1 + tuning::SkewedPartialSlowdown * RampShare),
                  Body.estimateLoopTraffic(Size)));
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  std::set<unsigned> Trailing = findTrailingReductions(Info);
  std::vector<const Statement *> Statements =
      getStripStatements(Info, Trailing);
  WavefrontStrip Strip = chooseStrip(Info, Statements, Context.Target).value();
  isl::set Interior = getInteriorPoints(Statements, Strip);
  Strip.Skew = Values.at("skew");
  if (!applyIfLegal(P, Root, Context, [&](Nest &N) {
        tileLoops(N, Root, {{Info.Levels[0].DimensionId, Strip.RowCount}});
        unsigned Leading = distributeTrailingReductions(N, Root, Trailing);
        std::vector<StatementPath> Paths =
            collectStatementsUnder(findLoop(N, Leading).getLoop());
        const Statement &S =
            *find_if(Paths, [&](const StatementPath &Path) {
               return Path.Stmt->Original == Strip.Statements[0];
             })->Stmt;
        vectorizeWavefrontStrip(
            N, Leading, Strip,
            S.Domain.intersect(Interior.preimage(*S.ToOriginal)));
      }))
    return rejectAsInapplicable("a skew of " + Twine(Strip.Skew) +
                                " is too small");
  P.record(applied::Wavefront{Strip.RowCount, Strip.Skew});
  P.getDerivedCheck().requireTripCount(0, 2 * Strip.RowCount);
  P.getDerivedCheck().requireTripCount(1, 3 * Strip.RowCount * Strip.Skew);
  P.OnlyForLargeData = true;
  return {};
}

extern const Strategy WavefrontVectorization{.Name = "wavefront-vectorization",
                                             .Enumerate = enumerateCandidates,
                                             .Estimate = estimateCandidate,
                                             .Apply = applyCandidate};

} // namespace tessera
