// Blocks the matrix of a factorization, a triangular solve or an interval
// table, and runs the terms from other blocks as a contraction.
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/LoopTransforms.h"
#include "polyhedral/transform/Partition.h"
#include "polyhedral/transform/PositionTiling.h"
#include "polyhedral/transform/RegisterTile.h"
#include "polyhedral/transform/Tile.h"
#include "llvm/ADT/SmallSet.h"

using namespace llvm;

namespace tessera {

namespace {
/// A subscript of the array that one loop steps through.
struct BlockedDimension {
  unsigned Subscript;
  /// From each element to the next one that is finalized.
  int64_t Step;
  std::string Name;
  unsigned DimensionId;
  /// The statements that write elsewhere, a value that is invariant along it.
  SmallSet<unsigned, 4> InvariantProducers;
};

class Factorization {
public:
  Factorization(Plan &P, unsigned Root, const PlanContext &Context)
      : P(P), Root(Root), Context(Context) {}
  Result<> analyze();
  Result<> apply();

private:
  bool isSolved(const Operation &Op) const {
    return Op.Element && is_contained(Solved, Op.Element->Array);
  }
  isl::pw_aff getPosition(const Operation &Op,
                          const BlockedDimension &Along) const {
    // The blocks of a falling dimension end where those of a rising one start.
    return Op.Element->Subscripts[Along.Subscript]
        .scale_down(std::abs(Along.Step))
        .floor()
        .scale(Along.Step < 0 ? -1 : 1)
        .add_constant(Along.Step < 0 ? -1 : 0);
  }
  Result<std::vector<BlockDim>> assignBlocks();
  isl::set getReadersOfOwnBlock(const Statement &S,
                                std::optional<unsigned> Across) const;
  isl::set getUsersOfOwnFactor(const Statement &S,
                               ArrayRef<StatementPath> Paths) const;
  Result<std::pair<unsigned, unsigned>> splitOffDiagonalUpdate();
  void planDiagonalUpdate(unsigned Id);
  void separateRanges(unsigned Id);
  void promoteReductions(unsigned Id);
  bool isDegenerateBlock(unsigned Id);

  Plan &P;
  unsigned Root;
  const PlanContext &Context;
  unsigned Depth = 0;
  /// The hot statement's array, and any that is solved with it, as L is with U.
  SmallVector<ArrayId> Solved;
  /// In the order of the floor loops: the contiguous one is outermost, so that
  /// a packed panel serves a whole column of blocks.
  std::vector<BlockedDimension> Dimensions;
  /// For each statement, whether a loop around it only adds to one element.
  std::vector<bool> IsReduction;
};
} // namespace

Result<> Factorization::analyze() {
  LoopNestInfo Info(P.Tree, Root);
  Depth = Info.Depth;
  const Operation &Store = Info.Deepest->getEffect();
  Solved = {Store.Element->Array};
  for (const StatementPath &Path :
       collectStatementsUnder(findLoop(P.Tree, Root).getLoop()))
    if (const Access &Written = *Path.Stmt->getEffect().Element;
        Path.Stmt->getDepth() == Info.Deepest->getDepth() &&
        P.Tree.Arrays[Written.Array].isProgramMemory() &&
        Written.Subscripts.size() == Store.Element->Subscripts.size() &&
        any_of(Info.Ops, [&](const OperationInfo &Op) {
          return Op.getOperation().Element &&
                 Op.getOperation().Element->Array == Written.Array;
        }))
      Solved.push_back(Written.Array);
  for (auto [Position, Subscript] : enumerate(Store.Element->Subscripts))
    for (auto [Index, L] : enumerate(Info.Levels))
      if (std::optional<int64_t> Coefficient =
              getCoefficient(Subscript, Depth + Index);
          Coefficient != 0) {
        if (!Coefficient || std::abs(*Coefficient) > MaxInterleaveFactor ||
            !L.IsParallel)
          return rejectAsInapplicable(
              "a subscript of its result has a long or sequential step");
        Dimensions.insert(Dimensions.begin(),
                          {static_cast<unsigned>(Position), *Coefficient,
                           L.Name, L.DimensionId});
      }
  auto Sum =
      find_if(Info.Levels, [](const LoopLevel &L) { return !L.IsParallel; });
  if (Dimensions.empty() || Dimensions.size() > 2 ||
      Dimensions.size() + 1 != Info.Levels.size() || Sum == Info.Levels.end() ||
      none_of(Info.Ops, [&](const OperationInfo &Op) {
        return isSolved(Op.getOperation()) &&
               Op.varies(Sum - Info.Levels.begin());
      }))
    return rejectAsInapplicable(
        "it is not one reduction inside one or two parallel loops");
  // A factor in a scalar, as in Gaussian elimination, stays live across the
  // dimension that it does not vary with. With that dimension innermost, its
  // buffer covers one block of the other dimension.
  if (Dimensions.size() == 2)
    for (const OperationInfo &Op : Info.Ops) {
      auto Outermost = find_if(Info.Levels, [&](const LoopLevel &L) {
        return L.DimensionId == Dimensions.front().DimensionId;
      });
      if (Op.getOperation().Element &&
          P.Tree.Arrays[Op.getOperation().Element->Array].Kind ==
              Array::Scalar &&
          !Op.varies(Outermost - Info.Levels.begin())) {
        std::swap(Dimensions.front(), Dimensions.back());
        break;
      }
    }
  // A block on the diagonal gains only if its rows are vectors.
  if (Dimensions.size() > 1 &&
      all_of(Dimensions,
             [&](const BlockedDimension &Along) {
               return any_of(Info.Ops, [&](const OperationInfo &Op) {
                 return isSolved(Op.getOperation()) &&
                        !isPlainEqual(getPosition(Op.getOperation(), Along),
                                      getPosition(Store, Along));
               });
             }) &&
      (!Info.Levels.back().IsParallel ||
       any_of(Info.Ops, [](const OperationInfo &Op) {
         return Op.StrideKinds.back() == StrideKind::NonUnit;
       })))
    P.getDerivedCheck().requireTripCount(
        0, tuning::FactorizationBlockSize *
               (Context.Target.VectorBits > 128 ? 4 : 8) / 3);
  return {};
}

/// A statement's position is the element that it writes, or else its
/// neighbour's.
Result<std::vector<BlockDim>> Factorization::assignBlocks() {
  std::vector<StatementPath> Paths =
      collectStatementsUnder(findLoop(P.Tree, Root).getLoop());
  std::vector<BlockDim> Dims;
  StatementPath Deepest =
      findDeepestStatement(findLoop(P.Tree, Root).getLoop());
  for (BlockedDimension &Along : Dimensions) {
    for (const StatementPath &Path : Paths)
      if (unsigned Shared = Depth + getCommonDepth(Path, Deepest);
          !isSolved(Path.Stmt->getEffect()) &&
          involvesDims(getPosition(Deepest.Stmt->getEffect(), Along), Shared,
                       Deepest.Stmt->getDepth() - Shared))
        Along.InvariantProducers.insert(Path.Stmt->Original);
    std::optional<std::vector<isl::pw_aff>> Positions =
        computePositions(Paths, Depth, [&](const Statement &S) {
          return isSolved(S.getEffect())
                     ? std::optional<isl::pw_aff>(
                           getPosition(S.getEffect(), Along))
                     : std::nullopt;
        });
    if (!Positions)
      return rejectAsInapplicable("a statement has no position in the matrix");
    Dims.push_back(
        {Along.Name, tuning::FactorizationBlockSize, std::move(*Positions)});
  }
  for (auto [Index, Path] : enumerate(Paths))
    IsReduction.push_back(
        isSolved(Path.Stmt->getEffect()) &&
        any_of(seq(Depth, Path.Stmt->getDepth()), [&](unsigned Dim) {
          return none_of(Dims, [&](const BlockDim &D) {
            return involvesDims(D.Positions[Index], Dim);
          });
        }));
  return Dims;
}

/// The iterations that read another element of their own block: any, or one
/// that lies elsewhere along a given dimension.
isl::set
Factorization::getReadersOfOwnBlock(const Statement &S,
                                    std::optional<unsigned> Across) const {
  isl::set Result = isl::set::empty(S.Domain.space());
  if (!isSolved(S.getEffect()))
    return Result;
  for (const Operation &Op : S.Ops) {
    if (!isSolved(Op) || Op.Element->hasSamePattern(*S.getEffect().Element) ||
        (Across &&
         isPlainEqual(getPosition(Op, Dimensions[*Across]),
                      getPosition(S.getEffect(), Dimensions[*Across]))))
      continue;
    isl::set Inside = S.getDomain(Op);
    for (auto [Floor, Along] : enumerate(Dimensions))
      Inside = Inside.intersect(
          getIntervalPreimage(getPosition(Op, Along),
                              makeVariable(S.Domain.space(), Depth + Floor)
                                  .scale(tuning::FactorizationBlockSize),
                              tuning::FactorizationBlockSize));
    Result = Result.unite(Inside);
  }
  return Result.coalesce();
}

/// The iterations that need a value, such as a row's multiplier, that their own
/// block computes outside the array.
isl::set
Factorization::getUsersOfOwnFactor(const Statement &S,
                                   ArrayRef<StatementPath> Paths) const {
  isl::set Result = isl::set::empty(S.Domain.space());
  for (const StatementPath &From : Paths)
    for (const Dependence &D : Context.Deps)
      if (!isSolved(From.Stmt->getEffect()) &&
          connectsStatements(D, *From.Stmt, S))
        Result = Result.unite(
            restrictToEqualPrefix(getDependencePairs(D, *From.Stmt, S),
                                  Depth + Dimensions.size())
                .range());
  return Result.coalesce();
}

/// Returns the loops for the terms from other blocks, and for the rest.
Result<std::pair<unsigned, unsigned>> Factorization::splitOffDiagonalUpdate() {
  LoopCursor Cursor = findLoop(P.Tree, Root);
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  std::vector<isl::set> Diagonal;
  // Whether a statement that is no sum has to wait for one.
  std::vector<bool> FollowsReduction;
  for (auto [Index, Path] : enumerate(Paths)) {
    Diagonal.push_back(IsReduction[Index]
                           ? getReadersOfOwnBlock(*Path.Stmt, std::nullopt)
                                 .unite(getUsersOfOwnFactor(*Path.Stmt, Paths))
                                 .coalesce()
                           : Path.Stmt->Domain);
    FollowsReduction.push_back(any_of(seq(Paths.size()), [&](size_t Other) {
      return (IsReduction[Other] ||
              (Other < FollowsReduction.size() && FollowsReduction[Other])) &&
             !IsReduction[Index] &&
             hasDependenceWithin(P.Tree, Context.Deps, *Paths[Other].Stmt,
                                 *Path.Stmt, Cursor.getDepth());
    }));
  }
  // An integer table may take the terms from other blocks first, whatever the
  // source's order.
  Result<> Split;
  for (unsigned DiagonalPart : {1, 0}) {
    std::vector<unsigned> Parts;
    Split = applyIfLegal(P, Root, Context, [&](Nest &N) {
      Parts = partitionLoop(
          N, Root, 2, [&](unsigned Part, unsigned Index, const Statement &S) {
            bool IsInDiagonal =
                (IsReduction[Index] ? DiagonalPart : FollowsReduction[Index]) ==
                Part;
            return IsInDiagonal ? Diagonal[Index]
                                : S.Domain.subtract(Diagonal[Index]);
          });
    });
    if (Split && Parts.size() == 2)
      return std::pair(Parts[1 - DiagonalPart], Parts[DiagonalPart]);
    if (Split)
      return rejectAsInapplicable("it has no off-diagonal update");
  }
  return std::unexpected(Split.error());
}

/// An interval's terms from its own block lie at both ends of its sum. Each end
/// gets a loop, or one loop would step over all between them.
void Factorization::separateRanges(unsigned Id) {
  std::vector<unsigned> Loops;
  for (const StatementPath &Path :
       collectStatementsUnder(findLoop(P.Tree, Id).getLoop()))
    if (Path.Loops.back()->Children.size() == 1 &&
        Path.Stmt->Domain.n_basic_set() > 1)
      Loops.push_back(Path.Loops.back()->Id);
  // Then every block has scalar work, and few blocks do not make up for it.
  if (!Loops.empty())
    P.getDerivedCheck().requireTripCount(0, 3 * tuning::FactorizationBlockSize);
  for (unsigned Sum : Loops) {
    std::vector<isl::basic_set> Ends = getBasicSets(findLoop(P.Tree, Sum)
                                                        .getLoop()
                                                        .Children.front()
                                                        .getStatement()
                                                        ->Domain);
    // If that is illegal, the one loop stays.
    std::ignore = applyIfLegal(P, Sum, Context, [&](Nest &N) {
      isl::set Taken = isl::set::empty(Ends.front().space());
      partitionLoop(
          N, Sum, Ends.size(), [&](unsigned Part, unsigned, const Statement &) {
            return isl::set(Ends[Part])
                .subtract(std::exchange(Taken, Taken.unite(Ends[Part])));
          });
    });
  }
}

/// LLVM cannot tell that a sum's terms do not alias it, and would store it at
/// each step. A register tile of one point does not.
void Factorization::promoteReductions(unsigned Id) {
  LoopNestInfo Info(P.Tree, Id);
  if (Info.Levels.size() < 2 || Info.Levels.back().IsParallel)
    return;
  const LoopLevel &Around = Info.Levels.end()[-2];
  applyRegisterTiling(P.Tree, Around.Id,
                      {{{Around.DimensionId, 1}}, Around.DimensionId, 1});
}

/// Whether the loops only cover a boundary, which is not worth more code.
bool Factorization::isDegenerateBlock(unsigned Id) {
  LoopNestInfo Info(P.Tree, Id);
  return Info.Levels.size() < 3 ||
         any_of(
             Info.Levels,
             [](const LoopLevel &L) { return L.MaxTripCount == 1; });
}

/// Blocks differ in the dimension along which their elements are independent.
void Factorization::planDiagonalUpdate(unsigned Id) {
  LoopCursor Cursor = findLoop(P.Tree, Id);
  unsigned Inside = Cursor.getDepth();
  isl::set Rest = P.Tree.getSpace(Inside).universe_set();
  std::vector<isl::set> Classes;
  for (unsigned Across = 0; Dimensions.size() > 1 && Across < Dimensions.size();
       ++Across) {
    isl::set Dependent = isl::set::empty(Rest.space());
    for (const StatementPath &Path : collectStatementsUnder(Cursor.getLoop()))
      Dependent = Dependent.unite(projectApproximately(
          Dimensions[Across].InvariantProducers.contains(Path.Stmt->Original)
              ? Path.Stmt->Domain
              : getReadersOfOwnBlock(*Path.Stmt, Across),
          Cursor.getDepth()));
    isl::set Blocks = computeSimpleHull(projectApproximately(
        getIterations(Cursor.getLoop(), Cursor.getDepth()), Cursor.getDepth()));
    Dependent = Dependent.coalesce().gist(Blocks).coalesce();
    Classes.push_back(Rest.subtract(Dependent).coalesce());
    Rest = Rest.intersect(Dependent).coalesce();
  }
  Classes.push_back(Rest);
  for (unsigned Part :
       partitionLoop(P.Tree, Id, Classes.size(),
                     [&](unsigned Class, unsigned, const Statement &S) {
                       return appendDims(Classes[Class], S.getDepth());
                     })) {
    isl::set Blocks = projectApproximately(
        getIterations(findLoop(P.Tree, Part).getLoop(), Inside), Inside);
    auto IsParallelAlong = [&](size_t Across) {
      return Across + 1 < Classes.size() && Blocks.is_subset(Classes[Across]);
    };
    if (!IsParallelAlong(0) && !IsParallelAlong(1)) {
      separateRanges(Part);
      promoteReductions(Part);
    } else if (!isDegenerateBlock(Part)) {
      PlanContext BlockContext = Context;
      BlockContext.VectorDimension = Dimensions[IsParallelAlong(1)].DimensionId;
      std::ignore = searchBlock(P, Part, BlockContext, {"outer-vectorization"});
    }
  }
}

Result<> Factorization::apply() {
  Result<std::vector<BlockDim>> Dims = assignBlocks();
  if (!Dims)
    return std::unexpected(Dims.error());
  if (Result<> Tiled =
          applyIfLegal(P, Root, Context,
                       [&](Nest &N) { tileByPosition(N, Root, Root, *Dims); });
      !Tiled)
    return Tiled;
  P.record(applied::FactorizationBlocks{P.Tree.Arrays[Solved[0]].Name,
                                        tuning::FactorizationBlockSize});
  Result<std::pair<unsigned, unsigned>> Parts = splitOffDiagonalUpdate();
  if (!Parts)
    return std::unexpected(Parts.error());
  auto [OffDiagonal, Diagonal] = *Parts;
  if (!searchBlock(P, OffDiagonal, Context))
    return reject(RejectKind::Unprofitable,
                  "the updates between its blocks of " +
                      Twine(tuning::FactorizationBlockSize) +
                      " have no legal and profitable schedule");
  planDiagonalUpdate(Diagonal);
  P.OnlyForLargeData |=
      Dimensions.size() > 1 && P.getDerivedCheck().MinTripCounts.front() >
                                   tuning::FactorizationBlockSize;
  return {};
}

/// Turns loops over the lengths and the starts of intervals into loops over
/// their ends and their starts. Returns the outer one.
static Result<unsigned> reindexIntervals(Plan &P, unsigned Root,
                                         const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  std::vector<isl::pw_aff> Ends = Info.Deepest->getEffect().Element->Subscripts;
  unsigned Dim = Info.Depth;
  if (Info.Levels.size() != 3 || Ends.size() != 2 ||
      getCoefficient(Ends[0], Dim) != 0 || getCoefficient(Ends[1], Dim) != 1 ||
      any_of(Ends, [&](const isl::pw_aff &End) {
        return getCoefficient(End, Dim + 1) != 1;
      }))
    return Root;
  LoopLevel Start = Info.Levels[1];
  Result<> Reindexed = applyIfLegal(P, Root, Context, [&](Nest &N) {
    skewLoop(N, Root, Start.Id, 1);
    tileLoops(N, Root, {{Start.DimensionId, 0}});
    isl::space Space = N.getSpace(Dim + 2);
    substituteVariable(
        findLoop(N, Root).getNode(), Dim + 1,
        makeVariable(Space, Dim + 1).add(makeVariable(Space, Dim)));
    findLoop(N, Root).getLoop().Name = Start.Name;
    findLoop(N, Start.Id).getLoop().Name = "end";
  });
  if (!Reindexed)
    return std::unexpected(Reindexed.error());
  return Start.Id;
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (Context.FitsCache)
    return rejectAsInapplicable("its matrix is too small for blocks");
  const LoopNestInfo &Info = Model.getInfo();
  if (!Context.Opts.FirstLevel.Enabled ||
      !N.Arrays[Info.Deepest->getEffect().Element->Array].isProgramMemory() ||
      !Info.readsOtherResults() ||
      none_of(Info.Ops, [](const OperationInfo &Op) {
        return Op.getOperation().Kind == Operation::Load && Op.IsOutput;
      }))
    return rejectAsInapplicable(
        "it does not update an array from its other elements");
  return CandidateList(1);
}

/// Returns the cycles per iteration of one of the deepest bodies.
static double estimateUpdate(const BodyCost &Body, const ProblemSize &Size) {
  // The loops of an interval table become a contraction only once they are
  // reindexed, so this takes the vectors for contiguous.
  int64_t Width = Body.Info.getVectorWidth(0, Body.Target.VectorBits);
  double OffDiagonal = (1 + 2 * tuning::SerialShare) *
                       Body.estimateArithmetic(Width) /
                       static_cast<double>(Width);
  double Diagonal = std::cbrt(OffDiagonal * OffDiagonal *
                              Body.estimateLoopInstructions(Size));
  double DiagonalShare = std::min(tuning::FactorizationBlockSize /
                                      Size.getTripCount(Body.Info.Levels[0]),
                                  1.0);
  // Blocks reuse their data only if the result is a matrix.
  double Traffic =
      Body.estimateLoopTraffic(Size) /
      (Body.Info.Levels.size() > 2 ? tuning::FactorizationBlockSize : 1);
  return overlapWithTraffic(std::lerp(OffDiagonal, Diagonal, DiagonalShare),
                            Traffic);
}

static CostFunction estimateCandidate(const NestCost &Model, const Parameters &,
                                      const PlanContext &) {
  return [&Model](const ProblemSize &Size) {
    return tuning::BlockedEntryCycles +
           Model.sumOverBodies(Size, [&](const BodyCost &Body) {
             return Body.Info.Levels.size() == Model.getInfo().Levels.size()
                        ? estimateUpdate(Body, Size)
                        : Body.estimateLoopInstructions(Size);
           });
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  Result<unsigned> Outer = reindexIntervals(P, Root, Context);
  if (!Outer)
    return std::unexpected(Outer.error());
  Factorization Blocked(P, *Outer, Context);
  return Blocked.analyze().and_then([&] { return Blocked.apply(); });
}

extern const Strategy BlockedFactorization{.Name = "blocked-factorization",
                                           .Enumerate = enumerateCandidates,
                                           .Estimate = estimateCandidate,
                                           .Apply = applyCandidate};

} // namespace tessera
