// The blocking follows Low et al., "Analytical Modeling Is Enough for
// High-Performance BLIS", with rows and columns exchanged: a panel of the
// operand that varies along the rows stays in the first-level cache, while a
// block of the one that varies along the lanes streams from the second.

#include "polyhedral/plan/CacheBlocking.h"

using namespace llvm;

namespace tessera {

bool isPackingEnabled(const LoopNestInfo &Info, const Options &Opts) {
  return Opts.PackAutomatically &&
         (Info.Levels.size() > 3 ? Opts.PackTensors
                                 : Opts.PackMatrixProducts) &&
         Opts.FirstLevel.Enabled && (Opts.hasHeap() || Opts.MaxStackBytes < 0);
}

CacheBlocking::CacheBlocking(const LoopNestInfo &Info,
                             const MicroKernelShape &Shape,
                             const PlanContext &Context)
    : Info(Info), Shape(Shape), Context(Context) {
  HasReduction =
      any_of(Info.Levels, [](const LoopLevel &L) { return !L.IsParallel; });
  for (const OperationInfo &Op : Info.Ops)
    if (isOperand(Op))
      (Op.varies(Shape.VectorLevel) ? LaneBytes : RowBytes) +=
          std::max(getTypeBytes(Op.getOperation().Type),
                   Info.getLaneBytes(Shape.VectorLevel));
}

/// Whether `Op` is a load that varies with a reduction loop and with exactly
/// one dimension of the register tile.
bool CacheBlocking::isOperand(const OperationInfo &Op) const {
  return Op.getOperation().Kind == Operation::Load && !Op.IsOutput &&
         !Op.getOperation().Type->isPointerTy() && Shape.UnrollLevel &&
         Op.varies(Shape.VectorLevel) != Op.varies(*Shape.UnrollLevel) &&
         any_of(enumerate(Info.Levels), [&](const auto &L) {
           return !L.value().IsParallel && Op.varies(L.index());
         });
}

/// Whether `Op` accesses a scalar that a blocked factorization has expanded,
/// whose rows are adjacent in memory.
bool CacheBlocking::isExpandedFactor(const OperationInfo &Op) const {
  return Info.N.Arrays[Op.getOperation().Element->Array].Kind ==
             Array::Scalar &&
         Info.Levels[Shape.VectorLevel].IsInTile;
}

/// Whether the row operand `Op` can be broadcast without packing: it is
/// contiguous along the reduction, and needs no scaling.
bool CacheBlocking::canBroadcastInPlace(const OperationInfo &Op) const {
  // A multiply-add absorbs a negation.
  OpId Factors = Op.Stmt->findLastUnaryUser(Op.Id);
  auto Reduction = find_if(reverse(Info.Levels),
                           [](const LoopLevel &L) { return !L.IsParallel; });
  return !Op.varies(Shape.VectorLevel) && !Op.getOperation().Pointer &&
         !isExpandedFactor(Op) && !Op.getOperation().Element->Packing &&
         !Context.Target.UsesAMX &&
         Op.StrideKinds[&*Reduction - Info.Levels.data()] == StrideKind::Unit &&
         (Factors == Op.Id ||
          Op.Stmt->Ops[Factors].Opcode == Instruction::FNeg);
}

/// Whether the tile can load `Op` without packing, and its footprint is known
/// to fit in the L1 cache.
bool CacheBlocking::fitsInL1Unpacked(const OperationInfo &Op) const {
  int64_t Bytes = getTypeBytes(Op.getOperation().Type);
  for (auto [Index, L] : enumerate(Info.Levels))
    if (Op.varies(Index) && getLoopRole(Index) != LoopRole::Batch) {
      if (!L.MaxTripCount || L.IsInTile ||
          L.MaxTripCount > tuning::ShortTripCount)
        return false;
      Bytes *= L.MaxTripCount;
    }
  return Bytes <= Context.Target.L1Bytes / 4 &&
         Op.StrideKinds[Shape.VectorLevel] != StrideKind::NonUnit &&
         !Op.getOperation().Element->Packing && !Context.Target.UsesAMX;
}

bool CacheBlocking::shouldPack(const OperationInfo &Op) const {
  return isOperand(Op) && !Op.getOperation().Predicate &&
         !canBroadcastInPlace(Op) && !fitsInL1Unpacked(Op) &&
         isPackingEnabled(Info, Context.Opts);
}

std::vector<PackRequest> CacheBlocking::getPackRequests() const {
  std::map<ArrayId, PackRequest> ByArray;
  for (const OperationInfo &Op : Info.Ops) {
    if (!shouldPack(Op))
      continue;
    ArrayId Id = Op.getOperation().Element->Array;
    ByArray.insert({Id,
                    {.Array = Id,
                     .Movable = !isExpandedFactor(Op),
                     .Selection = PackRequest::VectorOperands}});
    if (!Op.varies(Shape.VectorLevel))
      ByArray[Id].Selection = PackRequest::Operands;
  }
  return {make_second_range(ByArray).begin(), make_second_range(ByArray).end()};
}

CacheBlocking::LoopRole CacheBlocking::getLoopRole(unsigned Level) const {
  if (!Info.Levels[Level].IsParallel)
    return LoopRole::Reduction;
  if (Level == Shape.VectorLevel || Level == Shape.UnrollLevel)
    return Level == Shape.VectorLevel ? LoopRole::Lanes : LoopRole::Rows;
  auto HasVaryingOperand = [&](bool IsLaneOperand) {
    return any_of(Info.Ops, [&](const OperationInfo &Op) {
      return isOperand(Op) && Op.varies(Shape.VectorLevel) == IsLaneOperand &&
             Op.varies(Level);
    });
  };
  return !HasVaryingOperand(true)    ? LoopRole::Rows
         : !HasVaryingOperand(false) ? LoopRole::Lanes
                                     : LoopRole::Batch;
}

/// Divides a block of about `Points` iterations among the loops with
/// `TargetRole`.
void CacheBlocking::addBlocks(LoopRole TargetRole, int64_t Points,
                              std::vector<TileDim> &Dims) const {
  SmallVector<unsigned> Levels;
  for (unsigned Level = 0; Level < Info.Levels.size(); ++Level)
    if (getLoopRole(Level) == TargetRole)
      Levels.push_back(Level);
  auto GetTripCount = [&](unsigned Level, int64_t Fallback) {
    int64_t MaxTripCount = Info.Levels[Level].MaxTripCount;
    return MaxTripCount ? MaxTripCount : Fallback;
  };
  auto Add = [&](unsigned Level, int64_t Size) {
    Dims.push_back(
        {Info.Levels[Level].DimensionId,
         Context.Opts.FirstLevel.getSize(Level, Size > 1 ? Size : 0)});
  };

  // A reduction keeps its order only if its inner loops are not tiled.
  if (TargetRole == LoopRole::Reduction) {
    int64_t InnerIterations = 1;
    int64_t AssumedTripCount = tuning::ShortTripCount;
    for (unsigned Level : drop_begin(Levels))
      InnerIterations =
          std::min(InnerIterations *
                       GetTripCount(Level, std::exchange(AssumedTripCount, 1)),
                   Points);
    Add(Levels.front(), Points / InnerIterations);
    return;
  }
  std::optional<unsigned> TiledLevel =
      TargetRole == LoopRole::Lanes  ? Shape.VectorLevel
      : TargetRole == LoopRole::Rows ? Shape.UnrollLevel
                                     : std::nullopt;
  int64_t RegisterTileSize =
      TargetRole == LoopRole::Lanes ? Shape.getLaneCount() : Shape.RowCount;
  int64_t TiledSize = Points;
  if (TiledLevel && Levels.size() > 1)
    TiledSize =
        std::min(GetTripCount(*TiledLevel, 4 * tuning::ShortTripCount), Points);
  TiledSize = static_cast<int64_t>(std::max<uint64_t>(
      alignDown(TiledSize + RegisterTileSize / 2, RegisterTileSize),
      RegisterTileSize));
  erase_if(Levels, [&](unsigned Level) { return Level == TiledLevel; });
  for (unsigned Level : Levels)
    Add(Level, TiledLevel && Level == Levels.back() ? Points / TiledSize : 0);
  if (TiledLevel)
    Add(*TiledLevel, TiledSize);
}

std::vector<TileDim> CacheBlocking::computeCacheTiles() const {
  const Machine &Target = Context.Target;
  // The row panel gets the cache ways that a lane panel and the output do not
  // use.
  int64_t WayBytes = Target.L1Bytes / Target.L1Ways;
  int64_t Panels = std::max<int64_t>(Target.L1Ways - 1, 1) * WayBytes;
  int64_t Steps = std::max<int64_t>(
      Panels / (RowBytes * Shape.RowCount + LaneBytes * Shape.getLaneCount()),
      16);
  // Wide tiles stream their lane operand from L2 anyway, and a short reduction
  // block would load and store the output too often.
  Steps = std::max<int64_t>(bit_floor<uint64_t>(Steps), Target.L1Bytes / 128);
  int64_t Lanes =
      Target.L2Bytes / 2 / (Steps * std::max<int64_t>(LaneBytes, 1));
  bool PacksRows = any_of(Info.Ops, [&](const OperationInfo &Op) {
    return shouldPack(Op) && !Op.varies(Shape.VectorLevel);
  });
  int64_t Rows = (PacksRows ? 1 : 4) * tuning::RowBlockBytes /
                 (Steps * std::max<int64_t>(RowBytes, 1));
  // Partial sums in an expanded scalar stay live across the reduction's blocks.
  // With those blocks innermost, its buffer is one block of rows by lanes.
  const Operation &Result = Info.Deepest->getEffect();
  bool IsExpanded = Info.N.Arrays[Result.Element->Array].Kind == Array::Scalar;
  if (IsExpanded)
    Rows =
        std::min(Rows, tuning::MaxPartialSumBytes / getTypeBytes(Result.Type) /
                           std::max(Lanes, Shape.getLaneCount()));
  std::vector<TileDim> Dims;
  addBlocks(LoopRole::Batch, 1, Dims);
  bool HasPrivateLanes =
      Context.Partitioning == ThreadPartitioning::ByColumns && Dims.empty();
  if (HasPrivateLanes)
    addBlocks(LoopRole::Lanes, 2 * Shape.getLaneCount(), Dims);
  addBlocks(LoopRole::Rows, Rows, Dims);
  if (!HasPrivateLanes && IsExpanded)
    addBlocks(LoopRole::Lanes, Lanes, Dims);
  addBlocks(LoopRole::Reduction, Steps, Dims);
  if (!HasPrivateLanes && !IsExpanded)
    addBlocks(LoopRole::Lanes, Lanes, Dims);
  return Dims;
}

bool CacheBlocking::isBatched() const {
  return getLoopRole(getPrivatePanelLevel().first) == LoopRole::Batch;
}

std::pair<unsigned, int64_t> CacheBlocking::getPrivatePanelLevel() const {
  for (LoopRole TargetRole : {LoopRole::Batch, LoopRole::Lanes})
    for (unsigned Level = 0; Level < Info.Levels.size(); ++Level)
      if (getLoopRole(Level) == TargetRole && Level != Shape.VectorLevel)
        return {Level, tuning::MinBatchCount};
  return {Shape.VectorLevel, 2 * tuning::MinBatchCount * Shape.getLaneCount()};
}

std::vector<TileDim>
CacheBlocking::getSecondLevelTiles(ArrayRef<TileDim> Blocks) const {
  std::vector<TileDim> Dims;
  for (auto [Index, L] : enumerate(Info.Levels))
    if (int64_t Size = Context.Opts.SecondLevel.getSize(Index, 0);
        Size && Context.Opts.SecondLevel.Enabled &&
        any_of(Blocks, [&](const TileDim &Block) {
          return Block.DimensionId == L.DimensionId && Block.Size;
        }))
      Dims.push_back({L.DimensionId, Size});
  return Dims;
}

applied::CacheBlocks
CacheBlocking::describeBlocks(ArrayRef<TileDim> Blocks) const {
  applied::CacheBlocks Record{Info.Depth};
  for (const LoopLevel &L : Info.Levels)
    Record.Loops.push_back(L.Name);
  Record.Sizes.resize(Info.Levels.size());
  for (const TileDim &Block : Blocks) {
    unsigned Level = std::ranges::find(Info.Levels, Block.DimensionId,
                                       &LoopLevel::DimensionId) -
                     Info.Levels.begin();
    Record.Sizes[Level] = Block.Size;
    Record.Order.push_back(Level);
  }
  for (const PackRequest &Request : getPackRequests())
    Record.PackedArrays.push_back(Info.N.Arrays[Request.Array].Name);
  return Record;
}

} // namespace tessera
