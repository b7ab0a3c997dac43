// Estimates the instructions of a register tile.
#include "polyhedral/cost/BodyCost.h"
#include "polyhedral/cost/OperationCost.h"

using namespace llvm;

namespace tessera {
namespace {

class TileEstimator {
public:
  TileEstimator(const BodyCost &Body, const TiledSchedule &Schedule,
                const ProblemSize &Size)
      : Body(Body), Info(Body.Info), Target(Body.Target), Schedule(Schedule),
        Shape(Schedule.Shape), Size(Size) {}
  TileEstimate estimate();

private:
  bool isPacked(const OperationInfo &Op) const {
    return is_contained(Schedule.PackedArrays,
                        Op.getOperation().Element->Array);
  }
  bool variesInRows(const OperationInfo &Op) const {
    return Shape.UnrollLevel && Op.varies(*Shape.UnrollLevel);
  }
  bool variesInReduction(const OperationInfo &Op) const;
  double estimateAccess(const OperationInfo &Op) const;
  double estimateMasking(const OperationInfo &Op) const;
  void addAccess(const OperationInfo &Op, int64_t Count);
  double estimatePaddingFactor(unsigned Level, int64_t Extent) const;
  double estimatePartialShare(unsigned Level, int64_t Extent) const;

  const BodyCost &Body;
  const LoopNestInfo &Info;
  const Machine &Target;
  const TiledSchedule &Schedule;
  const MicroKernelShape &Shape;
  const ProblemSize &Size;
  /// The total trip count of the sequential loops inside the tile.
  double Steps = 1;
  /// The cycles of one of those steps.
  double Memory = 0;
  double Arithmetic = 0;
  /// What a partial vector adds to them.
  double Masking = 0;
  /// The cycles of the accesses outside those loops.
  double EntryAndExit = 0;
  int64_t RegisterCount = 0;
};

} // namespace

/// Whether the body's innermost level also contains a loop.
static bool enclosesLoop(const LoopNestInfo &Info) {
  return any_of(collectStatements(Info.N.Root),
                [&](const ConstStatementPath &P) {
                  return !P.Loops.empty() &&
                         any_of(drop_end(P.Loops), [&](const Loop *L) {
                           return L->Id == Info.Levels.back().Id;
                         });
                });
}

/// Whether a statement overwrites the body's results without reading them.
static bool initializesResults(const LoopNestInfo &Info) {
  ArrayId Results = Info.Deepest->getEffect().Element->Array;
  return any_of(collectStatements(Info.N.Root),
                [&](const ConstStatementPath &P) {
                  return P.Stmt->getEffect().Element->Array == Results &&
                         none_of(P.Stmt->Ops, [&](const Operation &Op) {
                           return Op.Kind == Operation::Load &&
                                  Op.Element->Array == Results;
                         });
                });
}

bool TileEstimator::variesInReduction(const OperationInfo &Op) const {
  return any_of(enumerate(Info.Levels), [&](const auto &L) {
    return !L.value().IsParallel && Op.varies(L.index());
  });
}

double TileEstimator::estimateAccess(const OperationInfo &Op) const {
  const Operation &Access = Op.getOperation();
  if (!Op.varies(Shape.VectorLevel) || isPacked(Op))
    return getAccessCycles(Op);
  // An unaligned store that crosses a cache line takes twice as long.
  if (Op.StrideKinds[Shape.VectorLevel] == StrideKind::Unit)
    return getAccessCycles(Op) *
           (1 + (Access.writes() && Steps == 1
                     ? static_cast<double>(Shape.VectorWidth *
                                           getTypeBytes(Access.Type)) /
                           tuning::CacheLineBytes
                     : 0));
  double LaneCycles = getAccessCycles(Op) + tuning::ShuffleCycles;
  if (int64_t Stride = Op.Strides[Shape.VectorLevel];
      Stride > 1 && Stride <= MaxInterleaveFactor && !Access.writes())
    return LaneCycles * static_cast<double>(Stride);
  int64_t TransposeSize =
      variesInRows(Op) &&
              Op.StrideKinds[*Shape.UnrollLevel] == StrideKind::Unit &&
              !Access.Predicate
          ? std::max<int64_t>(std::min(16 / getTypeBytes(Access.Type),
                                       Shape.RowCount & -Shape.RowCount),
                              1)
          : 1;
  double Cycles = LaneCycles * static_cast<double>(Shape.VectorWidth) /
                  static_cast<double>(TransposeSize);
  // Each lane computes its address separately.
  if (Info.N.Arrays[Access.Element->Array].Kind == Array::Indirect)
    Cycles *= 3;
  // A cache line that the tile reads only partly must be fetched again, and one
  // that it writes partly must also be written back again.
  if (TransposeSize > 1)
    Cycles += (Access.writes() ? 32 : 8) /
              static_cast<double>(Shape.RowCount * getTypeBytes(Access.Type));
  return Cycles;
}

/// Returns what a mask adds to one vector of the access `Op`.
double TileEstimator::estimateMasking(const OperationInfo &Op) const {
  const Operation &Access = Op.getOperation();
  if (!Op.varies(Shape.VectorLevel) || isPacked(Op) ||
      !Info.N.Arrays[Access.Element->Array].isProgramMemory())
    return 0;
  if (Op.StrideKinds[Shape.VectorLevel] == StrideKind::NonUnit)
    return 2 * estimateAccess(Op);
  if (Target.HasMaskRegisters)
    return getAccessCycles(Op);
  if (getTypeBytes(Access.Type) < 4 || Target.VectorBits <= 128)
    return tuning::ScalarizedLaneCycles *
           static_cast<double>(Shape.VectorWidth);
  return Access.writes() ? tuning::MaskedStoreCycles : tuning::MaskedLoadCycles;
}

void TileEstimator::addAccess(const OperationInfo &Op, int64_t Count) {
  const Operation &Access = Op.getOperation();
  bool InLanes = Op.varies(Shape.VectorLevel);
  bool IsHoisted = Steps > 1 && !variesInReduction(Op);
  Masking += estimateMasking(Op) * static_cast<double>(Count) /
             (IsHoisted ? Steps : 1);
  // A predicated load cannot be shared between rows.
  if (Access.Kind == Operation::Load && Access.Predicate) {
    Memory +=
        (estimateAccess(Op) + tuning::ShuffleCycles) *
        static_cast<double>((InLanes ? Shape.VectorCount : 1) * Shape.RowCount);
    return;
  }
  (IsHoisted ? EntryAndExit : Memory) +=
      estimateAccess(Op) * static_cast<double>(Count);
  if (Access.Type->isPointerTy())
    return;
  if (IsHoisted)
    RegisterCount += Access.writes() || !Op.IsOutput ? Count : 0;
  // A value that several rows or vectors share occupies a register.
  else if (!Access.writes() && Steps > 1)
    RegisterCount += InLanes && !variesInRows(Op) && Shape.RowCount > 1
                         ? Shape.VectorCount
                         : !InLanes;
}

/// Returns the slowdown from padding `Level` to whole tiles of `Extent`.
double TileEstimator::estimatePaddingFactor(unsigned Level,
                                            int64_t Extent) const {
  // A partial tile omits its unused vectors, but has less reuse per load.
  int64_t Granule = Level == Shape.VectorLevel ? Shape.VectorWidth : Extent;
  if (int64_t TripCount = Info.Levels[Level].MaxTripCount)
    return static_cast<double>(alignTo(TripCount, Extent) +
                               alignTo(TripCount, Granule)) /
           static_cast<double>(2 * TripCount);
  double TripCount = Size.getTripCount(Info.Levels[Level]);
  auto Omitted = static_cast<double>(Steps > 1 ? Granule : Extent);
  return std::max(1 + (Omitted - 1) / 2 / TripCount, Omitted / TripCount) *
         (1 + static_cast<double>(Extent) / tuning::LargeTripCount);
}

/// Returns the share of the tiles along `Level` that are partial.
double TileEstimator::estimatePartialShare(unsigned Level,
                                           int64_t Extent) const {
  int64_t TripCount = Info.Levels[Level].MaxTripCount;
  if (Extent == 1 || (TripCount && TripCount % Extent == 0))
    return 0;
  return 1 / std::ceil(Size.getTripCount(Info.Levels[Level]) /
                       static_cast<double>(Extent));
}

TileEstimate TileEstimator::estimate() {
  double Latency = 0;
  for (auto [Index, L] : enumerate(Info.Levels))
    if (!L.IsParallel) {
      Steps *= L.MaxTripCount ? Size.getTripCount(L)
                              : std::clamp<double>(Size.getTripCount(L), 2,
                                                   tuning::MediumTripCount);
      Latency = Body.getRecurrenceCycles(Index) +
                (L.HasRecurrence ? tuning::StoreForwardingCycles : 0);
    }
  TileEstimate Result;
  int64_t Temporaries = 0;
  for (const OperationInfo &Op : Info.Ops) {
    const Operation &Source = Op.getOperation();
    bool InLanes = Op.varies(Shape.VectorLevel);
    int64_t Count = (InLanes ? Shape.VectorCount : 1) *
                    (variesInRows(Op) ? Shape.RowCount : 1);
    // A strided access takes an instruction for every lane or two.
    bool IsScalarized =
        Op.StrideKinds[Shape.VectorLevel] == StrideKind::NonUnit &&
        !isPacked(Op) && (Steps == 1 || variesInReduction(Op));
    Result.InstructionCount +=
        Count *
        (IsScalarized ? std::max<int64_t>(Shape.VectorWidth / 2, 1) : 1);
    // Reject masked gathers, and predicated reductions that cannot be promoted
    // to registers.
    if (Source.Kind == Operation::Load && Source.Predicate &&
        (Op.StrideKinds[Shape.VectorLevel] == StrideKind::NonUnit ||
         (Op.IsOutput && !variesInReduction(Op) && Steps > 1)))
      return {std::numeric_limits<double>::infinity(), false};
    if (Source.Element) {
      addAccess(Op, Count);
      continue;
    }
    if (Op.ScaledArray && Shape.UnrollLevel && InLanes != variesInRows(Op) &&
        is_contained(Schedule.PackedArrays, *Op.ScaledArray))
      continue;
    Arithmetic += static_cast<double>(Count) *
                  Body.getArithmeticCycles(Op, InLanes ? Shape.VectorWidth : 1);
    Temporaries += InLanes && (variesInRows(Op) || !Shape.UnrollLevel);
    Temporaries += Source.Kind == Operation::Dot &&
                   Source.Product == DotKind::SignedPairs &&
                   !Target.HasAccumulatingPairDot;
  }
  RegisterCount += Temporaries > 1 || !Target.HasFma;
  if (Steps == 1)
    RegisterCount = 2 * Shape.RowCount * Shape.VectorCount;
  int64_t PointCount = Shape.RowCount * Shape.getLaneCount();
  Result.IsFeasible =
      Shape.RowCount * Shape.VectorCount == 1 ||
      (RegisterCount <= Target.VectorRegisterCount &&
       Result.InstructionCount <= tuning::MaxTileInstructions &&
       (Shape.VectorWidth <= 16 || PointCount <= tuning::MaxNarrowPoints));

  // The processor starts the next tile early if a reduction is known to be
  // short.
  if (all_of(Info.Levels, [](const LoopLevel &L) {
        return L.IsParallel ||
               (L.MaxTripCount && !L.IsInTile && !L.HasRecurrence);
      })) {
    double Length = Steps * static_cast<double>(Result.InstructionCount);
    Latency *= Length / (Length + tuning::ReorderWindow / 2);
  }
  // A recurrence needs slack to saturate the execution units.
  double Step = combineResources(Memory, Arithmetic, 1.25 * Latency) +
                EntryAndExit / Steps;
  double PartialShare =
      estimatePartialShare(Shape.VectorLevel, Shape.getLaneCount());
  double Padding =
      estimatePaddingFactor(Shape.VectorLevel, Shape.getLaneCount());
  // Along a diagonal, every lane runs as many steps as the longest.
  if (!Shape.UnrollLevel && Steps > 1 &&
      Shape.VectorLevel != Info.getInnermostLevel() &&
      !Body.isRectangular(Shape.VectorLevel))
    Padding *= 1 + static_cast<double>(Shape.getLaneCount()) /
                       Size.getTripCount(Info.Levels[Shape.VectorLevel]);
  if (Shape.UnrollLevel) {
    if (Steps > 1 && !Body.isRectangular(*Shape.UnrollLevel))
      Masking +=
          tuning::DiagonalRowCycles * static_cast<double>(Shape.RowCount);
    PartialShare = std::max(
        PartialShare, estimatePartialShare(*Shape.UnrollLevel, Shape.RowCount));
    Padding *= estimatePaddingFactor(*Shape.UnrollLevel, Shape.RowCount);
  }
  // In and around a reduction, the constant masks of a single vector cost
  // nothing more.
  int64_t LaneCount = Info.Levels[Shape.VectorLevel].MaxTripCount;
  bool HasConstantMasks =
      LaneCount && LaneCount < Shape.VectorWidth && Shape.UnrollLevel &&
      Info.Levels[*Shape.UnrollLevel].MaxTripCount == Shape.RowCount &&
      (Steps > 1 || enclosesLoop(Info));
  Step +=
      PartialShare *
      (Masking + (HasConstantMasks ? 0
                                   : tuning::PartialStepSlowdown * Step +
                                         tuning::PartialTileCycles / Steps));
  // The inactive lanes of the last store cover the next tile's results, whose
  // load then waits until that store has reached the cache.
  if (HasConstantMasks && Steps > 1 && !initializesResults(Info))
    Step += 3 * tuning::StoreForwardingCycles / Steps;
  Result.Cycles = Step * Padding / static_cast<double>(PointCount);
  return Result;
}

TileEstimate BodyCost::estimateTileInstructions(const TiledSchedule &Schedule,
                                                const ProblemSize &Size) const {
  return TileEstimator(*this, Schedule, Size).estimate();
}

} // namespace tessera
