#include "polyhedral/cost/BodyCost.h"
#include "polyhedral/cost/OperationCost.h"

using namespace llvm;

namespace tessera {

/// Whether `Op` reads the results' array along rows, and not in another plane
/// of it, as the alternating grids of a stencil are.
static bool readsOtherRow(const LoopNestInfo &Info, const OperationInfo &Op) {
  if (!Info.readsOtherResult(Op) ||
      !is_contained(Op.StrideKinds, StrideKind::Unit))
    return false;
  const Access &Read = *Op.getOperation().Element;
  const Access &Written = *Info.Deepest->getEffect().Element;
  return Read.Subscripts.size() < 3 ||
         involvesDims(Written.Subscripts[0], Info.Deepest->getDepth() - 1) ||
         isPlainEqual(Read.Subscripts[0], Written.Subscripts[0]);
}

BodyCost::BodyCost(LoopNestInfo Given, const Machine &Target)
    : Info(std::move(Given)), Target(Target), Misses(Info),
      FailsAliasCheck(any_of(Info.Ops, [&](const OperationInfo &Op) {
        return readsOtherRow(Info, Op);
      })) {
  for (auto [Index, L] : enumerate(Info.Levels))
    Recurrences.push_back(
        L.IsParallel ? 0 : estimateRecurrenceCycles(Info, Index, Target));
}

double BodyCost::getArithmeticCycles(const OperationInfo &Op, int64_t Width,
                                     int64_t VectorBits) const {
  auto [Entry, IsNew] = ArithmeticCycles.try_emplace({&Op, Width, VectorBits});
  if (IsNew)
    Entry->second = estimateArithmeticCycles(
        Op, Width, VectorBits ? VectorBits : Target.VectorBits, Target,
        /*IsKernel=*/!VectorBits);
  return Entry->second;
}

bool BodyCost::isRectangular(unsigned Level) const {
  auto [Entry, IsNew] = RectangularLevels.try_emplace(Level);
  if (IsNew)
    Entry->second =
        Level == Info.getInnermostLevel() || Info.isRectangular(Level);
  return Entry->second;
}

double BodyCost::estimateThroughput(int64_t Width,
                                    std::optional<unsigned> Level) const {
  double Memory = 0;
  double Arithmetic = 0;
  for (const OperationInfo &Op : Info.Ops) {
    if (Level && !Op.varies(*Level))
      continue;
    if (Op.getOperation().Element)
      Memory += getAccessCycles(Op) *
                (Level && Op.isGather(*Level) ? static_cast<double>(Width) : 1);
    else
      Arithmetic += getArithmeticCycles(Op, Width);
  }
  return std::max(Memory, Arithmetic) +
         tuning::SerialShare * std::min(Memory, Arithmetic);
}

double BodyCost::estimateArithmetic(int64_t Width) const {
  return sum_of(map_range(Info.Ops, [&](const OperationInfo &Op) {
    return Op.getOperation().Element ? 0 : getArithmeticCycles(Op, Width);
  }));
}

double overlapWithTraffic(double InstructionCycles, double TrafficCycles) {
  return std::max(InstructionCycles, TrafficCycles) +
         tuning::SerialShare * std::min(InstructionCycles, TrafficCycles);
}

SmallVector<unsigned, 8>
BodyCost::completeOrder(ArrayRef<unsigned> Order) const {
  return Order.empty() ? to_vector<8>(seq<unsigned>(Info.Levels.size()))
                       : to_vector<8>(Order);
}

double BodyCost::estimateLoopTraffic(const ProblemSize &Size,
                                     ArrayRef<unsigned> Order) const {
  SmallVector<TraversalStep> Steps;
  for (unsigned Level : completeOrder(Order))
    Steps.insert(Steps.begin(), {Level});
  return Misses.estimateCycles(Steps, {}, Size, Target);
}

double BodyCost::estimateLoops(const ProblemSize &Size,
                               ArrayRef<unsigned> Order) const {
  return overlapWithTraffic(estimateLoopInstructions(Size, Order),
                            estimateLoopTraffic(Size, Order));
}

double BodyCost::estimateInnerVectors(int64_t Width,
                                      const ProblemSize &Size) const {
  double TripCount = Size.getTripCount(Info.Levels.back());
  double VectorCount = TripCount / static_cast<double>(Width) + 1;
  double RowCycles =
      VectorCount * estimateThroughput(Width, Info.getInnermostLevel()) +
      tuning::VectorLoopEntryCycles;
  // The overlapping stores of one row cannot be forwarded to the next.
  if (Info.updatesOneRow())
    RowCycles += 3 * tuning::StoreForwardingCycles;
  // A row that is shorter than a vector needs masks.
  if (TripCount < static_cast<double>(Width))
    return estimateTiled(
        {{.VectorLevel = Info.getInnermostLevel(), .VectorWidth = Width}},
        Size);
  return overlapWithTraffic(RowCycles / TripCount, estimateLoopTraffic(Size));
}

std::optional<TiledSchedule>
BodyCost::adoptSchedule(TiledSchedule Schedule,
                        const LoopNestInfo &Owner) const {
  auto FindLevel =
      [&](std::optional<unsigned> OwnerLevel) -> std::optional<unsigned> {
    for (auto [Level, L] : enumerate(Info.Levels))
      if (OwnerLevel && L.DimensionId == Owner.Levels[*OwnerLevel].DimensionId)
        return Level;
    return std::nullopt;
  };
  MicroKernelShape &Shape = Schedule.Shape;
  std::optional<unsigned> VectorLevel = FindLevel(Shape.VectorLevel);
  if (!VectorLevel)
    return std::nullopt;
  Shape.VectorLevel = *VectorLevel;
  Shape.UnrollLevel = FindLevel(Shape.UnrollLevel);
  if (!Shape.UnrollLevel)
    Shape.RowCount = 1;
  for (const OperationInfo &Op : Owner.Ops)
    if (Op.getOperation().Element)
      Schedule.SharedBuffers.push_back(Op.getOperation().Element->Array);
  return Schedule;
}

/// Returns the iterations of `L` inside one of `Blocks`, or zero for all.
static int64_t getBlockExtent(ArrayRef<TileDim> Blocks, const LoopLevel &L) {
  const TileDim *Block = find_if(Blocks, [&](const TileDim &Dim) {
    return Dim.DimensionId == L.DimensionId;
  });
  return Block == Blocks.end() ? 0 : std::max<int64_t>(Block->Size, 1);
}

/// Returns the cycles to copy one element that `Op` accesses.
double BodyCost::estimateCopy(const OperationInfo &Op,
                              const TiledSchedule &Schedule,
                              const ProblemSize &Size) const {
  const MicroKernelShape &Shape = Schedule.Shape;
  double LaneTripCount = Size.getTripCount(Info.Levels[Shape.VectorLevel]);
  double Cycles = tuning::TransposeCycles;
  if (Op.StrideKinds[Shape.VectorLevel] == StrideKind::Unit)
    Cycles = (tuning::LoadCycles + 2 * tuning::StoreCycles) /
             static_cast<double>(Shape.VectorWidth);
  else if (const auto *Unit = find(Op.StrideKinds, StrideKind::Unit);
           Unit != Op.StrideKinds.end())
    Cycles *= 1 + tuning::ShortTransposeTripCount /
                      std::min(LaneTripCount,
                               Size.getTripCount(
                                   Info.Levels[Unit - Op.StrideKinds.begin()]));
  else
    Cycles *= 3;
  if (Op.varies(Shape.VectorLevel))
    Cycles *=
        std::max(static_cast<double>(Shape.VectorWidth) / LaneTripCount, 1.0);
  // Unlike a contraction's panels, the buffer of one vector loop may exceed the
  // caches.
  if (Shape.UnrollLevel)
    return Cycles;
  auto ElementBytes = static_cast<double>(getTypeBytes(Op.getOperation().Type));
  double BufferBytes =
      ElementBytes * static_cast<double>(Schedule.PackedArrays.size());
  for (auto [Level, L] : enumerate(Info.Levels))
    if (auto Extent = static_cast<double>(getBlockExtent(Schedule.Blocks, L));
        Op.varies(Level))
      BufferBytes *= Extent ? std::min(Extent, Size.getTripCount(L))
                            : Size.getTripCount(L);
  if (BufferBytes > static_cast<double>(Target.L2Bytes))
    return Cycles + 3 * ElementBytes / tuning::MemoryBytesPerCycle;
  return Cycles + (BufferBytes > static_cast<double>(Target.L1Bytes)
                       ? 2 * ElementBytes / tuning::L2BytesPerCycle
                       : 0);
}

double BodyCost::estimatePacking(const TiledSchedule &Schedule,
                                 const ProblemSize &Size) const {
  double Cycles = 0;
  for (const OperationInfo &Op : Info.Ops) {
    const Operation &Access = Op.getOperation();
    if (!Access.Element || Op.RepeatsField ||
        is_contained(Schedule.SharedBuffers, Access.Element->Array) ||
        !is_contained(Schedule.PackedArrays, Access.Element->Array))
      continue;
    double ElementCycles = estimateCopy(Op, Schedule, Size);
    for (auto [Level, L] : enumerate(Info.Levels))
      if (!Op.varies(Level))
        ElementCycles /= Size.getTripCount(L);
    Cycles += ElementCycles;
  }
  return Cycles;
}

double BodyCost::estimateTiled(const TiledSchedule &Schedule,
                               const ProblemSize &Size,
                               double InstructionScale) const {
  const MicroKernelShape &Shape = Schedule.Shape;
  SmallVector<TraversalStep> Steps{{Shape.VectorLevel, Shape.getLaneCount()}};
  if (Shape.UnrollLevel)
    Steps.push_back({*Shape.UnrollLevel, Shape.RowCount});
  // From the inside: the sequential loops, the tile's floor loops, the other
  // loops and the blocks.
  SmallVector<unsigned> Levels =
      to_vector(reverse(seq<unsigned>(Info.Levels.size())));
  auto GetRank = [&](unsigned Level) {
    return std::tuple(Info.Levels[Level].IsParallel, Level != Shape.VectorLevel,
                      Level != Shape.UnrollLevel);
  };
  std::ranges::stable_sort(Levels, {}, GetRank);
  for (unsigned Level : Levels)
    Steps.push_back(
        {Level, getBlockExtent(Schedule.Blocks, Info.Levels[Level])});
  for (const TileDim &Block : reverse(Schedule.Blocks))
    for (unsigned Level : Levels)
      if (Info.Levels[Level].DimensionId == Block.DimensionId)
        Steps.push_back({Level});
  return overlapWithTraffic(InstructionScale *
                                estimateTileInstructions(Schedule, Size).Cycles,
                            Misses.estimateCycles(Steps, Schedule.PackedArrays,
                                                  Size, Target)) +
         estimatePacking(Schedule, Size);
}

} // namespace tessera
