// Vectorizes across independent reductions and recurrences, and transposes in
// registers.
#include "polyhedral/plan/CacheBlocking.h"
#include "polyhedral/plan/InnerTile.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/plan/TileSearch.h"
#include <set>

using namespace llvm;

namespace tessera {

/// Whether the lanes scatter results, step after step.
static bool scatters(const LoopNestInfo &Info, const OperationInfo &Op,
                     unsigned Lanes) {
  return Op.getOperation().writes() && !Op.getOperation().Pointer &&
         Op.StrideKinds[Lanes] == StrideKind::NonUnit &&
         any_of(seq<unsigned>(Info.Levels.size()), [&](unsigned Level) {
           return Level != Lanes && Op.varies(Level);
         });
}

/// Whether each pass of some loop strides through the same elements again.
static bool rereads(const LoopNestInfo &Info, const OperationInfo &Op,
                    unsigned Lanes) {
  return Op.getOperation().Kind == Operation::Load &&
         !Op.getOperation().Pointer && Lanes != Info.getInnermostLevel() &&
         !Info.Levels[Lanes].IsInTile && Op.varies(Lanes) &&
         Op.varies(Info.getInnermostLevel()) &&
         is_contained(Op.StrideKinds, StrideKind::NonUnit) &&
         any_of(seq(Info.getInnermostLevel()), [&](unsigned Level) {
           return !Op.varies(Level) &&
                  ProblemSize{tuning::MinRereads}.getTripCount(
                      Info.Levels[Level]) >= tuning::MinRereads;
         });
}

/// Whether the lanes run outermost, on copies in which they are contiguous.
static bool usesTransposedCopies(const LoopNestInfo &Info,
                                 const MicroKernelShape &Choice,
                                 const Options &Opts) {
  return !Choice.UnrollLevel && isPackingEnabled(Info, Opts) &&
         !all_of(Info.Levels, std::mem_fn(&LoopLevel::IsParallel)) &&
         any_of(Info.Ops, [&](const OperationInfo &Op) {
           return scatters(Info, Op, Choice.VectorLevel) ||
                  rereads(Info, Op, Choice.VectorLevel);
         });
}

/// A load waits for any earlier store whose inactive lanes cover it, as they
/// may the next row of the array. So a block's rows are updated in a padded
/// copy.
static std::vector<PackRequest>
requestPaddedRows(const LoopNestInfo &Info, const MicroKernelShape &Choice,
                  const Options &Opts) {
  if (!Info.Levels[Choice.VectorLevel].IsInTile || Info.Levels[0].IsParallel ||
      !isPackingEnabled(Info, Opts))
    return {};
  return {{.Array = Info.Deepest->getEffect().Element->Array,
           .Selection = PackRequest::Transposed}};
}

/// Blocks that keep a transpose, or a sum down the columns of a large array,
/// from striding through all of it.
static std::vector<TileDim> chooseStreamBlocks(const LoopNestInfo &Info,
                                               const MicroKernelShape &Choice,
                                               ThreadPartitioning Threads) {
  if (Choice.UnrollLevel &&
      all_of(Info.Levels, std::mem_fn(&LoopLevel::IsParallel)))
    return {{Info.Levels[Choice.VectorLevel].DimensionId,
             tuning::TransposeBlockSize}};
  if (Info.Levels.size() != 2 || Choice.UnrollLevel)
    return {};
  unsigned Sum = 1 - Choice.VectorLevel;
  if (Info.Levels[Sum].IsParallel ||
      (Info.Levels[Sum].MaxTripCount &&
       Info.Levels[Sum].MaxTripCount <= 8 * tuning::StreamedRows) ||
      none_of(Info.Ops, [&](const OperationInfo &Op) {
        return Op.getOperation().Element &&
               Op.StrideKinds[Choice.VectorLevel] == StrideKind::Unit &&
               Op.StrideKinds[Sum] == StrideKind::NonUnit;
      }))
    return {};
  if (Threads == ThreadPartitioning::None)
    return {{Info.Levels[Sum].DimensionId, tuning::StreamedRows}};
  return {
      {Info.Levels[Choice.VectorLevel].DimensionId, tuning::TransposeBlockSize},
      {Info.Levels[Sum].DimensionId, tuning::StreamedRows}};
}

static bool isSingleSweep(Nest &N, unsigned Root, const LoopNestInfo &Info) {
  return Info.Levels.size() == 2 &&
         count_if(findLoop(N, Root).getLoop().Children,
                  [](const Node &Child) { return Child.getLoop(); }) == 1;
}

/// Returns the level along which the bounds of the innermost loop vary within a
/// tile, or between its executions, if they do.
static std::optional<unsigned>
findDiagonalLevel(const LoopNestInfo &Info, const MicroKernelShape &Choice) {
  unsigned Across = Choice.VectorLevel == Info.getInnermostLevel()
                        ? Info.getInnermostLevel() - 1
                        : Choice.VectorLevel;
  if (Info.Levels[0].IsInTile || Info.isRectangular(Across))
    return std::nullopt;
  return Across;
}

/// The estimate takes the loops for rectangular, and so misses the partial
/// tiles along a diagonal.
static void tightenForTriangle(MinIterationCheck &Check,
                               const LoopNestInfo &Info,
                               const MicroKernelShape &Choice) {
  std::optional<unsigned> Diagonal = findDiagonalLevel(Info, Choice);
  if (Diagonal && Choice.UnrollLevel)
    Check.requireCount(tuning::MinTriangleIterations);
  // Each tile runs as long as all its lanes together.
  if (Diagonal == Choice.VectorLevel)
    Check.requireTripCount(Info.getInnermostLevel(), 2 * Choice.getLaneCount());
}

/// The arrays that get a transposed copy: those that some body strides through
/// along the lanes, and those that the deepest one rereads.
static SmallVector<ArrayId> getTransposedArrays(const NestCost &Model,
                                                const MicroKernelShape &Shape,
                                                const Options &Opts) {
  const LoopNestInfo &Info = Model.getInfo();
  if (!usesTransposedCopies(Info, Shape, Opts))
    return {};
  std::set<ArrayId> Arrays;
  for (const BodyCost &Body : Model.getBodies())
    if (std::optional<TiledSchedule> Own = Body.adoptSchedule({Shape}, Info))
      for (const OperationInfo &Op : Body.Info.Ops)
        if (Op.StrideKinds[Own->Shape.VectorLevel] == StrideKind::NonUnit ||
            (&Body.Info == &Info && rereads(Info, Op, Shape.VectorLevel)))
          Arrays.insert(Op.getOperation().Element->Array);
  return to_vector(Arrays);
}

/// The cache blocks of a candidate, outermost first.
static std::vector<TileDim> getBlocks(const LoopNestInfo &Info,
                                      const Parameters &Values,
                                      const PlanContext &Context) {
  MicroKernelShape Shape = decodeShape(Values);
  if (!Values.contains("transposed"))
    return Values.contains("blocked")
               ? chooseStreamBlocks(Info, Shape, Context.Partitioning)
               : std::vector<TileDim>();
  std::vector<TileDim> Blocks{
      {Info.Levels[Shape.VectorLevel].DimensionId, Shape.getLaneCount()}};
  if (Values.contains("blocked"))
    Blocks.push_back(
        {Info.Levels[1 - Shape.VectorLevel].DimensionId, tuning::CopiedSteps});
  return Blocks;
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (!Context.Opts.RegisterLevel.Enabled)
    return reject(RejectKind::Unsupported, "register tiling is off");
  const LoopNestInfo &Info = Model.getInfo();
  Result<std::vector<MicroKernelShape>> Shapes = findBestShapes(
      Model, Context,
      [&](const MicroKernelShape &Shape) {
        return getTransposedArrays(Model, Shape, Context.Opts);
      },
      /*WithReuse=*/false);
  if (!Shapes)
    return std::unexpected(Shapes.error());

  CandidateList Candidates;
  for (MicroKernelShape &Shape : *Shapes) {
    // A wide tile would not fit a small triangle twice.
    if (Context.FitsCache && !Context.isForced() &&
        findDiagonalLevel(Info, Shape) == Shape.VectorLevel)
      Shape.VectorCount = std::min<int64_t>(Shape.VectorCount, 2);
    auto Add = [&](Parameters Options) {
      Options.merge(encodeShape(Shape));
      Candidates.push_back(std::move(Options));
    };
    if (usesTransposedCopies(Info, Shape, Context.Opts)) {
      if (isSingleSweep(N, Info.getRootId(), Info))
        Add({{"transposed", 1}, {"blocked", 1}});
      Add({{"transposed", 1}});
      continue;
    }
    if (!Context.FitsCache &&
        !chooseStreamBlocks(Info, Shape, Context.Partitioning).empty())
      Add({{"blocked", 1}});
    Add({});
    // The estimate takes the results to stay in registers.
    bool KeepsEstimate =
        !Info.Levels.back().IsParallel ||
        none_of(Info.Ops, [&](const OperationInfo &Op) {
          return Op.StrideKinds[Shape.VectorLevel] == StrideKind::NonUnit;
        });
    if (!Shape.UnrollLevel && KeepsEstimate &&
        getTileWithLanesInnermost(Info, Shape).FloorDims.size() > 1)
      Add({{"vector_loop_only", 1}});
  }
  return Candidates;
}

static CostFunction estimateCandidate(const NestCost &Model,
                                      const Parameters &Values,
                                      const PlanContext &Context) {
  const LoopNestInfo &Info = Model.getInfo();
  MicroKernelShape Shape = decodeShape(Values);
  TiledSchedule Schedule{Shape, getBlocks(Info, Values, Context),
                         getTransposedArrays(Model, Shape, Context.Opts)};
  return [=, &Model](const ProblemSize &Size) {
    return Model.estimateTiled(Schedule, Size);
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  MicroKernelShape Shape = decodeShape(Values);
  NestCost Model(P.Tree, Root, Context.Target);
  const LoopNestInfo &Info = Model.getInfo();
  tightenForTriangle(P.getDerivedCheck(), Info, Shape);
  RegisterTileShape Tile = getTileWithLanesInnermost(Info, Shape);
  // The other loops then stay inside the tile, in their order.
  if (Values.contains("transposed") || Values.contains("vector_loop_only"))
    Tile = {{{Tile.VectorDimension, Shape.getLaneCount()}},
            Tile.VectorDimension,
            Tile.VectorWidth};
  std::vector<TileDim> Blocks = getBlocks(Info, Values, Context);
  std::vector<PackRequest> Copies;
  if (Values.contains("transposed"))
    for (ArrayId Id : getTransposedArrays(Model, Shape, Context.Opts))
      Copies.push_back({.Array = Id, .Selection = PackRequest::Transposed});
  else if (Values.contains("vector_loop_only"))
    Copies = requestPaddedRows(Info, Shape, Context.Opts);
  P.record(describeShape(Info, Shape));
  return applyIfLegal(P, Root, Context, [&](Nest &N) {
    unsigned Inner = addCacheBlocks(N, Root, Blocks, Tile);
    append_range(findLoop(N, Inner).getLoop().Packs, Copies);
    applyRegisterTiling(N, Inner, Tile);
  });
}

extern const Strategy OuterVectorization{.Name = "outer-vectorization",
                                         .Enumerate = enumerateCandidates,
                                         .Estimate = estimateCandidate,
                                         .Apply = applyCandidate};

} // namespace tessera
