// Cache blocks, packing and a register tile of rows by lanes, for nests that
// reuse their operands as a matrix product does.
#include "polyhedral/plan/CacheBlocking.h"
#include "polyhedral/plan/InnerTile.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/plan/Threads.h"
#include "polyhedral/plan/TileSearch.h"
#include "polyhedral/transform/DotProducts.h"

using namespace llvm;

namespace tessera {

static Result<std::vector<MicroKernelShape>>
rankShapes(const NestCost &Model, const PlanContext &Context) {
  return findBestShapes(
      Model, Context,
      [&](const MicroKernelShape &Shape) {
        return CacheBlocking(Model.getInfo(), Shape, Context).getPackedArrays();
      },
      /*WithReuse=*/true);
}

static Result<> tileContraction(Plan &P, unsigned Root,
                                const PlanContext &Context,
                                const LoopNestInfo &Info,
                                const MicroKernelShape &Choice) {
  MinIterationCheck &Check = P.getDerivedCheck();
  CacheBlocking Blocks(Info, Choice, Context);
  std::vector<TileDim> Dims;
  if (!Context.IsInBlock && Context.Opts.FirstLevel.Enabled)
    Dims = Blocks.computeCacheTiles();
  RegisterTileShape Shape = getTileWithLanesInnermost(Info, Choice);
  if (Context.Target.UsesAMX)
    Shape.MatrixReduction =
        TileDim{Info.Levels.back().DimensionId, AMXTileRows};
  std::vector<TileDim> SecondLevel = Blocks.getSecondLevelTiles(Dims);
  // The transformation invalidates the operations of `Info`.
  applied::CacheBlocks Blocking = Blocks.describeBlocks(Dims);
  // The box around the tiles of a triangle says too little of its size.
  if (Context.Partitioning != ThreadPartitioning::None)
    Check.requireCount(tuning::MinParallelIterations);
  bool ByColumns =
      Context.Partitioning == ThreadPartitioning::ByColumns && !Dims.empty();
  auto [Owned, Length] = Blocks.getPrivatePanelLevel();
  if (ByColumns) {
    Check.requireTripCount(Owned, Length);
    if (!Blocks.isBatched())
      Check.MaxTripCount = {*Choice.UnrollLevel, tuning::MaxRowsForColumnSplit};
  }
  bool InRegisters = Context.Opts.RegisterLevel.Enabled;
  unsigned Top = 0;
  unsigned Rows = 0;
  if (Result<> Tiled =
          applyIfLegal(P, Root, Context,
                       [&](Nest &N) {
                         LoopCursor Cursor = findLoop(N, Root);
                         unsigned Inner = addCacheBlocks(N, Root, Dims, Shape);
                         append_range(findLoop(N, Inner).getLoop().Packs,
                                      Blocks.getPackRequests());
                         Rows = addCacheBlocks(N, Inner, SecondLevel, Shape);
                         if (InRegisters)
                           Rows = applyRegisterTiling(N, Rows, Shape).front();
                         Top = Cursor.getLoop().Id;
                       });
      !Tiled)
    return Tiled;
  P.HasCacheBlocks |= !Dims.empty();
  if (!Dims.empty())
    P.record(std::move(Blocking));
  if (InRegisters)
    P.record(describeShape(Info, Choice));

  if (Context.Partitioning != ThreadPartitioning::None && !Context.IsInBlock &&
      parallelizeLoop(P, ByColumns ? Top : Rows, Context) && ByColumns) {
    P.Partitioning = ThreadPartitioning::ByColumns;
    P.HasLongRows =
        P.IterationChecks.size() == 1 && Owned == Choice.VectorLevel;
  }
  return {};
}

/// Whether an AMX instruction can take the hot statement without masks: all its
/// sums are equally long, and it updates every element that the others touch.
static bool suitsAMX(Nest &N, unsigned Root, const LoopNestInfo &Info,
                     const MicroKernelShape &Choice,
                     const PlanContext &Context) {
  const Statement &S = *Info.Deepest;
  isl::set Lengths =
      eliminateDim(eliminateDim(S.Domain, Info.Depth + Choice.VectorLevel),
                   Info.Depth + *Choice.UnrollLevel);
  isl::set Updated = S.getAccessRelation(S.getEffect()).range();
  return all_of(Info.Ops,
                [&](const OperationInfo &Op) {
                  return Op.getOperation().Kind != Operation::Load ||
                         Op.IsOutput ||
                         CacheBlocking(Info, Choice, Context).shouldPack(Op);
                }) &&
         Lengths.intersect(eliminateDim(S.Domain, S.getDepth() - 1))
             .is_subset(S.Domain) &&
         all_of(collectStatementsUnder(findLoop(N, Root).getLoop()),
                [&](const StatementPath &Other) {
                  return all_of(Other.Stmt->Ops, [&](const Operation &Op) {
                    return !Op.Element ||
                           Op.Element->Array != S.getEffect().Element->Array ||
                           Other.Stmt->getAccessRelation(Op)
                               .range()
                               .intersect_params(Updated.params())
                               .is_subset(Updated);
                  });
                });
}

/// Whether the operands include results, which then cannot stay in registers.
static bool readsOwnResults(const LoopNestInfo &Info) {
  isl::map Written = Info.Deepest->getAccessRelation(Info.Deepest->getEffect());
  return any_of(Info.Ops, [&](const OperationInfo &Op) {
    return Info.readsOtherResult(Op) &&
           !restrictToEqualPrefix(
                Written.apply_range(
                    Op.Stmt->getAccessRelation(Op.getOperation()).reverse()),
                Info.Depth)
                .intersect_params(Info.N.Assumed)
                .is_empty();
  });
}

/// Rewrites the innermost loop under `Root` with dot products. Returns how many
/// steps each takes, or zero if the target has none for it.
static int64_t useDotProducts(Nest &N, unsigned Root, const Machine &Target) {
  return formDotProducts(
      N, findDeepestStatement(findLoop(N, Root).getLoop()).Loops.back()->Id,
      Target.UsesAMX ? Target.AMXDotKinds : Target.VectorDotKinds);
}

/// Translates the levels of `Shape` from the loop order `From` to `To`.
static MicroKernelShape permuteLevels(MicroKernelShape Shape,
                                      ArrayRef<LoopLevel> From,
                                      ArrayRef<LoopLevel> To) {
  for (unsigned *Level : {&Shape.VectorLevel, &*Shape.UnrollLevel})
    *Level = std::ranges::find(To, From[*Level].DimensionId,
                               &LoopLevel::DimensionId) -
             To.begin();
  return Shape;
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (!Context.Opts.RegisterLevel.Enabled && !Context.Opts.FirstLevel.Enabled)
    return rejectAsInapplicable("tiling is off");
  const LoopNestInfo &Info = Model.getInfo();
  if (!Context.IsInBlock && readsOwnResults(Info))
    return rejectAsInapplicable("its operands include its results");
  Result<std::vector<MicroKernelShape>> Shapes = rankShapes(Model, Context);
  if (!Shapes)
    return std::unexpected(Shapes.error());

  CandidateList Candidates;
  const Machine &Target = Context.Target;
  Nest Grouped = N;
  unsigned Root = sinkDotProductReduction(Grouped, Info.getRootId());
  if (int64_t StepCount = Context.Opts.RegisterLevel.Enabled
                              ? useDotProducts(Grouped, Root, Target)
                              : 0) {
    NestCost GroupedModel(Grouped, Root, Target);
    ArrayRef<LoopLevel> GroupedLevels = GroupedModel.getInfo().Levels;
    std::vector<MicroKernelShape> DotShapes{
        permuteLevels({Shapes->front().VectorLevel, Shapes->front().UnrollLevel,
                       AMXTileRows, 2, 2 * AMXTileRows},
                      Info.Levels, GroupedLevels)};
    if (!Target.UsesAMX)
      DotShapes = rankShapes(GroupedModel, Context)
                      .value_or(std::vector<MicroKernelShape>());
    else if (!suitsAMX(Grouped, Root, GroupedModel.getInfo(), DotShapes[0],
                       Context))
      return rejectAsInapplicable("AMX instructions would need masks");
    for (const MicroKernelShape &Shape : DotShapes)
      Candidates.emplace_back(encodeShape(permuteLevels(
          Shape, GroupedLevels, Info.Levels)))["dot_steps"] = StepCount;
  }
  if (!Target.UsesAMX)
    append_range(Candidates, map_range(*Shapes, encodeShape));
  return Candidates;
}

static CostFunction estimateCandidate(const NestCost &Model,
                                      const Parameters &Values,
                                      const PlanContext &Context) {
  MicroKernelShape Shape = decodeShape(Values);
  CacheBlocking Blocks(Model.getInfo(), Shape, Context);
  TiledSchedule Schedule{Shape, Blocks.computeCacheTiles(),
                         Blocks.getPackedArrays()};
  double Scale = Values.contains("dot_steps")
                     ? 1 / static_cast<double>(Values.at("dot_steps"))
                     : 1;
  double SetupCycles = 0;
  if (Context.Target.UsesAMX) {
    Scale /= tuning::AMXSpeedup;
    SetupCycles = tuning::AMXSetupCycles;
  }
  return [=, &Model](const ProblemSize &Size) {
    return Model.estimateTiled(Schedule, Size, Scale) + SetupCycles;
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  MicroKernelShape Shape = decodeShape(Values);
  LoopNestInfo Info(P.Tree, Root);
  if (!Values.contains("dot_steps"))
    return tileContraction(P, Root, Context, Info, Shape);
  std::vector<LoopLevel> SourceLevels = Info.Levels;
  // Grouped steps no longer show all their dependences.
  if (Info.Deepest->getEffect().Element->involves(Info.Deepest->getDepth() - 1))
    if (Result<> Sunk = applyIfLegal(
            P, Root, Context,
            [&](Nest &N) { Root = sinkDotProductReduction(N, Root); });
        !Sunk)
      return Sunk;
  int64_t StepCount = useDotProducts(P.Tree, Root, Context.Target);
  P.record(applied::DotProducts{StepCount, Context.Target.UsesAMX});
  LoopNestInfo Grouped(P.Tree, Root);
  return tileContraction(P, Root, Context, Grouped,
                         permuteLevels(Shape, SourceLevels, Grouped.Levels));
}

extern const Strategy Contraction{.Name = "contraction",
                                  .Enumerate = enumerateCandidates,
                                  .Estimate = estimateCandidate,
                                  .Apply = applyCandidate};

} // namespace tessera
