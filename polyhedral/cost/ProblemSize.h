// The trip counts at which a cost is estimated.
#ifndef TESSERA_COST_PROBLEMSIZE_H
#define TESSERA_COST_PROBLEMSIZE_H

#include "polyhedral/cost/LoopNestInfo.h"
#include "polyhedral/target/Tuning.h"
#include <cmath>
#include <functional>
#include <map>

namespace tessera {

struct ProblemSize {
  /// The trip count of a loop about which nothing else is known.
  int64_t Default = 0;
  /// Exceptions, by dimension.
  std::map<unsigned, int64_t> TripCounts;

  double getTripCount(const LoopLevel &L) const {
    int64_t Count = Default;
    if (L.MaxTripCount)
      Count = L.MaxTripCount;
    else if (TripCounts.contains(L.DimensionId))
      Count = TripCounts.at(L.DimensionId);
    else if (L.TileSize > 1)
      Count = llvm::divideCeilSigned(Default, L.TileSize);
    else if (L.IsWindow)
      Count = std::min(Default, tuning::WindowTripCount);
    else if (L.ArrayExtent)
      Count = std::min(Default, L.ArrayExtent);
    return static_cast<double>(Count);
  }

  double countIterations(llvm::ArrayRef<LoopLevel> Levels) const {
    double Count = 1;
    for (const LoopLevel &L : Levels)
      Count *= getTripCount(L);
    return Count;
  }
};

/// Returns the estimated cycles for one execution of a loop.
using CostFunction = std::function<double(const ProblemSize &)>;

} // namespace tessera

#endif
