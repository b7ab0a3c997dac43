#include "polyhedral/cost/Traffic.h"

using namespace llvm;

namespace tessera {

Traffic::Traffic(const LoopNestInfo &Info) : Info(Info) {
  for (const OperationInfo &Entry : Info.Ops) {
    const Operation &Op = Entry.getOperation();
    if (!Op.Element)
      continue;
    const Array &A = Info.N.Arrays[Op.Element->Array];
    if (A.Kind != Array::Memory && A.Kind != Array::Jagged)
      continue;
    Stream Accessed{Op.Element->Array, {}, getTypeBytes(Op.Type)};
    for (auto [Function, Stride] : zip(Op.Element->Subscripts, A.Strides)) {
      Subscript &Added = Accessed.Subscripts.emplace_back(
          std::abs(Stride.asConstant().value_or(0)));
      for (unsigned Dim : seq(Entry.Stmt->getDepth()))
        Added.Coefficients.push_back(
            std::abs(getCoefficient(Function, Dim).value_or(1)));
    }
    auto Found = find_if(Streams, [&](const Stream &Other) {
      return Other.Array == Accessed.Array &&
             Other.Subscripts == Accessed.Subscripts;
    });
    (Found == Streams.end() ? Streams.emplace_back(Accessed) : *Found)
        .IsWritten |= Op.writes();
  }
}

Traffic::Footprint Traffic::Stream::computeFootprint(ArrayRef<double> Extents,
                                                     bool IsPacked) const {
  auto LineBytes =
      static_cast<double>(IsPacked ? ElementBytes : tuning::CacheLineBytes);
  auto RunBytes = static_cast<double>(ElementBytes);
  double RunCount = 1;
  double ConflictFactor = 1;
  for (const Subscript &S : reverse(Subscripts)) {
    double Range = 1;
    double Points = 1;
    for (auto [Coefficient, Extent] : zip(S.Coefficients, Extents))
      if (Coefficient) {
        Range += static_cast<double>(Coefficient) * (Extent - 1);
        Points *= Extent;
      }
    Points = std::min(Points, Range);
    double Joined = RunBytes + (Range - 1) * static_cast<double>(S.ByteStride);
    if (S.ByteStride && RunCount == 1 &&
        Joined < Points * (RunBytes + LineBytes))
      RunBytes = Joined;
    else
      RunCount *= Points;
    if (RunCount > 1 && Points > 1 && !IsPacked)
      ConflictFactor =
          std::max(ConflictFactor,
                   static_cast<double>(std::min(S.ByteStride & -S.ByteStride,
                                                tuning::L1WayBytes)) /
                       (RunBytes + LineBytes));
  }
  return {RunCount,
          RunCount * (RunBytes + LineBytes - static_cast<double>(ElementBytes)),
          ConflictFactor};
}

double Traffic::estimateCycles(ArrayRef<TraversalStep> Steps,
                               ArrayRef<ArrayId> PackedArrays,
                               const ProblemSize &Size,
                               const Machine &Target) const {
  SmallVector<double, 8> Extents(Info.Depth + Info.Levels.size(), 1);
  std::optional<double> L1Cycles;
  std::optional<double> L2Cycles;
  SmallVector<Footprint> Inside(Streams.size(), {1, 0});
  SmallVector<double> InterleavedRuns(Streams.size(), 1);
  // A cache keeps the data of the largest loop that fits it, so the loop around
  // that one loads each of its lines once.
  auto Extend = [&](unsigned Dim, double Extent) {
    Extents[Dim] = std::max(Extents[Dim], Extent);
    double Bytes = 0;
    double L1Bytes = 0;
    double FromL2 = 0;
    double FromMemory = 0;
    for (auto [S, Before, RunCount] : zip(Streams, Inside, InterleavedRuns)) {
      bool IsPacked = is_contained(PackedArrays, S.Array);
      Footprint Accessed = S.computeFootprint(Extents, IsPacked);
      // If this loop lengthens the runs of those inside it, they all advance
      // side by side.
      if (Accessed.RunCount == Before.RunCount && Accessed.Bytes > Before.Bytes)
        RunCount = Accessed.RunCount;
      Before = Accessed;
      bool IsPrefetched =
          IsPacked ||
          (RunCount <= tuning::MaxPrefetchedRuns &&
           Accessed.Bytes >= tuning::MinPrefetchedBytes * Accessed.RunCount);
      Bytes += Accessed.Bytes;
      L1Bytes += Accessed.Bytes * Accessed.ConflictFactor;
      double Transferred =
          Accessed.Bytes * (S.IsWritten ? 2 : 1) / product_of(Extents);
      FromL2 += Transferred / tuning::L2BytesPerCycle;
      FromMemory += Transferred / tuning::MemoryBytesPerCycle *
                    (IsPrefetched ? 1 : tuning::UnprefetchedSlowdown);
    }
    if (!L1Cycles && L1Bytes > tuning::UsableCacheShare *
                                   static_cast<double>(Target.L1Bytes))
      L1Cycles = FromL2;
    if (!L2Cycles &&
        Bytes > tuning::UsableCacheShare * static_cast<double>(Target.L2Bytes))
      L2Cycles = FromMemory;
  };
  for (auto [Level, Extent] : Steps) {
    double TripCount = Size.getTripCount(Info.Levels[Level]);
    Extend(Info.Depth + Level,
           Extent ? std::min(static_cast<double>(Extent), TripCount)
                  : TripCount);
  }
  for (unsigned Dim : reverse(seq(Info.Depth)))
    Extend(Dim, Size.getTripCount(Info.OuterLevels[Dim]));
  return std::max(L1Cycles.value_or(0), L2Cycles.value_or(0));
}

} // namespace tessera
