#include "polyhedral/plan/MicroKernelShape.h"
#include <ranges>

using namespace llvm;

namespace tessera {

/// A schedule with its score, of which the lowest is best.
using ScoredSchedule = std::pair<TiledSchedule, double>;

/// Returns the sum over `Bodies` for long loops. Shallower bodies then take no
/// time, but still take code.
static TileEstimate estimateTile(ArrayRef<const BodyCost *> Bodies,
                                 const TiledSchedule &Schedule) {
  ProblemSize Size{MaxParameterMagnitude};
  const LoopNestInfo &Deepest = Bodies.front()->Info;
  for (const LoopLevel &L : Deepest.Levels)
    if (L.ArrayExtent > tuning::MediumTripCount && !L.IsWindow)
      Size.TripCounts[L.DimensionId] = Size.Default;
  TileEstimate Total = Bodies.front()->estimateTileInstructions(Schedule, Size);
  for (const BodyCost *Body : Bodies.drop_front())
    if (std::optional<TiledSchedule> Own =
            Body->adoptSchedule(Schedule, Deepest)) {
      TileEstimate Part = Body->estimateTileInstructions(*Own, Size);
      if (std::isfinite(Part.Cycles))
        Total.Cycles += Part.Cycles * Size.countIterations(Body->Info.Levels) /
                        Size.countIterations(Deepest.Levels);
      Total.InstructionCount += Part.InstructionCount;
    }
  // Without a sequential loop, a larger tile saves little for its code.
  if (all_of(Deepest.Levels, std::mem_fn(&LoopLevel::IsParallel))) {
    Total.Cycles *= 1 + tuning::StreamingInstructionPenalty *
                            static_cast<double>(Total.InstructionCount);
    Total.IsFeasible &=
        Schedule.Shape.RowCount * Schedule.Shape.VectorCount == 1 ||
        Total.InstructionCount <= tuning::MaxTileInstructions;
  }
  return Total;
}

static std::optional<ScoredSchedule>
findBestShape(ArrayRef<const BodyCost *> Bodies, const PlanContext &Context,
              TiledSchedule Schedule) {
  const LoopNestInfo &Info = Bodies.front()->Info;
  MicroKernelShape &Shape = Schedule.Shape;
  constexpr int64_t MaxRequestedSize = 64;
  const TileLevel &Flags = Context.Opts.RegisterLevel;
  int64_t MaxWidth =
      Info.getVectorWidth(Shape.VectorLevel, Context.Target.VectorBits);
  SmallVector<std::pair<int64_t, int64_t>> LaneShapes{
      {MaxWidth, 1}, {MaxWidth, 2}, {MaxWidth, 4}};
  if (Info.Levels[Shape.VectorLevel].MaxTripCount) {
    LaneShapes.append({{MaxWidth, 3}, {MaxWidth, 6}});
    for (int64_t Width = MaxWidth / 2; Width; Width /= 2)
      LaneShapes.emplace_back(Width, 1);
  }
  auto RowCounts = to_vector(
      Shape.UnrollLevel ? seq_inclusive<int64_t>(2, tuning::MaxTileRows)
                        : seq_inclusive<int64_t>(1, 1));

  bool Requested = false;
  if (int64_t Size =
          std::min(Flags.getSize(Shape.VectorLevel, 0), MaxRequestedSize)) {
    int64_t Width = std::min(MaxWidth, Size & -Size);
    LaneShapes = {{Width, Size / Width}};
    Requested = true;
  }
  if (int64_t Size =
          Shape.UnrollLevel ? Flags.getSize(*Shape.UnrollLevel, 0) : 0) {
    RowCounts = {std::min(Size, MaxRequestedSize / 4)};
    Requested = true;
  }

  std::optional<ScoredSchedule> Best;
  for (auto [Width, Vectors] : LaneShapes)
    for (int64_t RowCount : RowCounts) {
      Shape.VectorWidth = Width;
      Shape.VectorCount = Vectors;
      Shape.RowCount = RowCount;
      TileEstimate Estimate = estimateTile(Bodies, Schedule);
      if (!Estimate.IsFeasible && !Requested)
        continue;
      double Score = Estimate.Cycles;
      // Sizes requested by flags take precedence over the estimate.
      if (Requested && Shape.UnrollLevel)
        Score /= 1e3;
      if (!Best || Score < Best->second)
        Best = {Schedule, Score};
    }
  return Best;
}

std::vector<TiledSchedule> rankRegisterTiles(ArrayRef<const BodyCost *> Bodies,
                                             const PlanContext &Context,
                                             PackingFunction GetPackedArrays) {
  ArrayRef<LoopLevel> Levels = Bodies.front()->Info.Levels;
  std::vector<ScoredSchedule> Scored;
  // Inner levels first, so that ties select them.
  for (unsigned Lanes : reverse(seq<unsigned>(Levels.size())))
    for (unsigned Rows : reverse(seq<unsigned>(Levels.size()))) {
      if (!Levels[Lanes].IsParallel || !Levels[Rows].IsParallel ||
          Context.VectorDimension.value_or(Levels[Lanes].DimensionId) !=
              Levels[Lanes].DimensionId)
        continue;
      MicroKernelShape Shape{Lanes, Rows == Lanes ? std::nullopt
                                                  : std::optional(Rows)};
      if (std::optional<ScoredSchedule> Best = findBestShape(
              Bodies, Context, {Shape, {}, GetPackedArrays(Shape)}))
        Scored.push_back(*Best);
    }
  std::ranges::stable_sort(Scored, {}, &ScoredSchedule::second);
  return std::ranges::to<std::vector>(std::views::keys(Scored));
}

} // namespace tessera
