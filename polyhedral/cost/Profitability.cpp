#include "polyhedral/cost/Profitability.h"
#include "polyhedral/support/Aliasing.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tessera {

/// The trip counts at which a threshold can lie.
static constexpr int64_t SampleTripCounts[] = {
    1,   2,   3,   4,    6,       8,       10,      12,     16,
    20,  24,  32,  48,   64,      96,      128,     192,    256,
    384, 512, 768, 1024, 1 << 12, 1 << 14, 1 << 16, 1 << 18};

static double estimateSpeedupAt(const NestCost &Model, const CostFunction &Cost,
                                const ProblemSize &Size) {
  return Model.estimateSource(Size) /
         (Cost(Size) + Model.estimateKernelEntry(Size));
}

/// Returns a trip count at which the arrays exceed the caches.
static int64_t getLargeTripCount(const Nest &N) {
  bool HasMatrix = any_of(N.Arrays, [](const Array &A) {
    return A.isProgramMemory() && A.Strides.size() > 1;
  });
  return HasMatrix ? tuning::LargeTripCount
                   : tuning::LargeTripCount * tuning::LargeTripCount;
}

SampledCost sampleCost(const NestCost &Model, const CostFunction &Cost) {
  auto Sample = [&](const ProblemSize &Size) {
    return Cost(Size) * Size.countIterations(Model.getInfo().OuterLevels);
  };
  return {Sample({tuning::MediumTripCount}),
          Sample({getLargeTripCount(Model.getInfo().N)})};
}

bool leaksStaticPointer(const Nest &N) {
  return any_of(N.Arrays, [](const Array &A) {
    return A.Kind == Array::Memory &&
           isBehindStaticPointer(*getUnderlyingObject(A.Base));
  });
}

Result<> checkProfitable(const NestCost &Model, const CostFunction &Cost,
                         double MinSpeedup) {
  double Large =
      estimateSpeedupAt(Model, Cost, {getLargeTripCount(Model.getInfo().N)});
  double Best = std::max(
      Large, estimateSpeedupAt(Model, Cost, {tuning::MediumTripCount}));
  if (leaksStaticPointer(Model.getInfo().N))
    MinSpeedup = std::max(MinSpeedup, tuning::MinLeakingSpeedup);
  if (Best < MinSpeedup)
    return reject(RejectKind::Unprofitable,
                  formatv("not profitable: the estimated speedup is {0:F2}, "
                          "and the minimum is {1:F2}",
                          Best, MinSpeedup));
  if (Large < tuning::MinLargeSpeedup)
    return reject(RejectKind::Unprofitable,
                  formatv("not profitable: the estimated speedup is {0:F2} on "
                          "arrays that exceed the cache",
                          Large));
  return {};
}

/// `Points` with each interval of the last variable shifted to start at zero.
static isl::set normalizeLastDim(const isl::set &Points) {
  unsigned Last = Points.tuple_dim() - 1;
  isl::set From = insertDims(Points, Last, 1);
  isl::space Space = From.space();
  std::vector<isl::aff> Later = makeVariables(Space, Last + 1);
  Later.back() = Later.back().add(makeVariable(Space, Last + 1));
  isl::set Pairs = From.intersect(Points.preimage(makeMultiAff(Space, Later)));
  return projectApproximately(boundDim(Pairs, Last, 0, MaxParameterMagnitude),
                              Last + 1);
}

static bool isTriangular(const LoopNestInfo &Info) {
  return Info.Levels.size() > 1 &&
         !Info.isRectangular(Info.getInnermostLevel() - 1);
}

MinIterationCheck createTrivialCheck(const LoopNestInfo &Info) {
  isl::set Points =
      projectApproximately(Info.Deepest->Domain, Info.Deepest->getDepth());
  // The bounding box of a band is far wider than its rows are long.
  if (isTriangular(Info))
    Points = normalizeLastDim(Points);
  return {projectApproximately(projectOut(Points, 0, Info.Depth),
                               Info.Levels.size()),
          1, std::vector<int64_t>(Info.Levels.size())};
}

/// Returns the least sample from which `Holds` is true up to `Max`.
static int64_t findThreshold(int64_t Max, function_ref<bool(int64_t)> Holds) {
  int64_t Threshold = Max;
  for (int64_t TripCount : reverse(SampleTripCounts)) {
    if (TripCount >= Max)
      continue;
    if (!Holds(TripCount))
      break;
    Threshold = TripCount;
  }
  return Threshold;
}

/// The run-time check multiplies two counts of up to this size.
static int64_t limitIterationCount(double Count) {
  return static_cast<int64_t>(std::clamp(Count, 1.0, 0x1p30));
}

MinIterationCheck deriveIterationCheck(const NestCost &Model,
                                       const CostFunction &Cost) {
  const LoopNestInfo &Info = Model.getInfo();
  auto Gains = [&](const ProblemSize &Size) {
    return estimateSpeedupAt(Model, Cost, Size) >= tuning::BreakEvenSpeedup;
  };
  // Each loop is shortened while the others stay at a size that clearly gains.
  int64_t Reference = getLargeTripCount(Info.N);
  if (estimateSpeedupAt(Model, Cost, {tuning::MediumTripCount}) >=
      std::min(estimateSpeedupAt(Model, Cost, {Reference}), tuning::MinSpeedup))
    Reference = tuning::MediumTripCount;
  MinIterationCheck Check = createTrivialCheck(Info);
  for (auto [Level, L] : enumerate(Info.Levels))
    if (!L.MaxTripCount && L.TileSize == 1)
      Check.MinTripCounts[Level] = findThreshold(
          static_cast<int64_t>(ProblemSize{Reference}.getTripCount(L)),
          [&](int64_t TripCount) {
            return Gains({Reference, {{L.DimensionId, TripCount}}});
          });

  // Then all are shortened together, and again with each one at its minimum.
  auto FindSmallestSize = [&](std::optional<unsigned> Shortest) {
    auto GetSize = [&](int64_t TripCount) {
      ProblemSize Size{TripCount};
      for (auto [Level, Min] : enumerate(Check.MinTripCounts))
        if (Min > TripCount || Level == Shortest)
          Size.TripCounts[Info.Levels[Level].DimensionId] = Min;
      return Size;
    };
    return GetSize(findThreshold(Reference, [&](int64_t TripCount) {
      return Gains(GetSize(TripCount));
    }));
  };
  ProblemSize Balanced = FindSmallestSize(std::nullopt);
  double Count = Balanced.countIterations(Info.Levels);
  for (auto [Level, Min] : enumerate(Check.MinTripCounts)) {
    Check.SufficientTripCounts.push_back(
        Min ? static_cast<int64_t>(Balanced.getTripCount(Info.Levels[Level]))
            : 0);
    if (Min)
      Count =
          std::max(Count, FindSmallestSize(Level).countIterations(Info.Levels));
  }
  // The rows of a triangle are half as long as its bounding box.
  if (!Info.Levels.back().MaxTripCount && isTriangular(Info)) {
    Check.MinTripCounts.back() *= 2;
    Check.SufficientTripCounts.back() *= 2;
    Count *= 4;
  }
  Check.MinCount = limitIterationCount(Count);
  if (Count <= Balanced.countIterations(Info.Levels))
    Check.SufficientTripCounts.clear();
  return Check;
}

Result<MinIterationCheck> requireAmortizedEntry(const NestCost &Model) {
  const LoopNestInfo &Info = Model.getInfo();
  ProblemSize Size{tuning::MediumTripCount};
  double MaxCount = Size.countIterations(Info.Levels);
  int64_t MinCount = limitIterationCount(
      Model.estimateKernelEntry(Size) / tuning::MaxEntryShare /
      (Model.estimateSource(Size) / MaxCount));
  if (all_of(Info.Levels, std::mem_fn(&LoopLevel::MaxTripCount)) &&
      limitIterationCount(MaxCount) < MinCount)
    return reject(RejectKind::Unprofitable,
                  "its trip count of " + Twine(limitIterationCount(MaxCount)) +
                      " is below the minimum of " + Twine(MinCount));
  MinIterationCheck Check = createTrivialCheck(Info);
  Check.MinCount = MinCount;
  return Check;
}

} // namespace tessera
