// Compares a plan's cost with the source's, and derives the trip counts from
// which it gains.
#ifndef TESSERA_COST_PROFITABILITY_H
#define TESSERA_COST_PROFITABILITY_H

#include "polyhedral/cost/NestCost.h"

namespace tessera {

/// A run-time check that the bounding box of `Iterations` has at least
/// `MinCount` points.
struct MinIterationCheck {
  isl::set Iterations;
  int64_t MinCount = 0;
  /// For each dimension of the box. A missing one may have any length.
  std::vector<int64_t> MinTripCounts;
  /// A dimension, and the trip count that it must not exceed.
  std::optional<std::pair<unsigned, int64_t>> MaxTripCount;
  /// If there are any, fewer points suffice where each dimension has this
  /// length.
  std::vector<int64_t> SufficientTripCounts;

  void requireCount(int64_t Count) {
    MinCount = std::max(MinCount, Count);
    SufficientTripCounts.clear();
  }
  void requireTripCount(unsigned Level, int64_t Count) {
    MinTripCounts[Level] = std::max(MinTripCounts[Level], Count);
  }
};

/// The cycles for all executions of a loop, at the sizes at which candidates
/// are compared.
struct SampledCost {
  double Medium = 0;
  double Large = 0;

  SampledCost &operator+=(const SampledCost &Other) {
    Medium += Other.Medium;
    Large += Other.Large;
    return *this;
  }
  /// A weighted geometric mean.
  double getScore() const {
    return std::pow(Medium, 1 - tuning::LargeSizeWeight) *
           std::pow(Large, tuning::LargeSizeWeight);
  }
};

SampledCost sampleCost(const NestCost &Model, const CostFunction &Cost);

/// Whether a kernel would receive a pointer that a static variable holds. LLVM
/// then no longer knows, in the whole module, that its memory aliases no other.
bool leaksStaticPointer(const Nest &N);

/// Fails if `Cost` gains less than `MinSpeedup`, or loses on large problems.
Result<> checkProfitable(const NestCost &Model, const CostFunction &Cost,
                         double MinSpeedup);

/// Returns a check of the trip counts of `Info` that always passes.
MinIterationCheck createTrivialCheck(const LoopNestInfo &Info);

/// Returns a check that passes where `Cost` beats the source.
MinIterationCheck deriveIterationCheck(const NestCost &Model,
                                       const CostFunction &Cost);

/// For a plan that only has to amortize the kernel's entry: returns a check
/// that passes where that is a small part of the source's time. Fails if the
/// loops are known to be shorter.
Result<MinIterationCheck> requireAmortizedEntry(const NestCost &Model);

} // namespace tessera

#endif
