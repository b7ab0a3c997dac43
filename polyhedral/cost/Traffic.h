// The cache misses of a loop body, for any order and blocking of its loops.
#ifndef TESSERA_COST_TRAFFIC_H
#define TESSERA_COST_TRAFFIC_H

#include "polyhedral/cost/ProblemSize.h"
#include "polyhedral/target/Machine.h"

namespace tessera {

/// A loop that extends the iterations inside it to `Extent` values of a level.
struct TraversalStep {
  unsigned Level = 0;
  /// Zero for all values.
  int64_t Extent = 0;
};

class Traffic {
public:
  explicit Traffic(const LoopNestInfo &Info);

  /// Returns the cycles per iteration that cache misses take. `Steps` lists the
  /// loops from the innermost outward. `PackedArrays` fill their cache lines.
  double estimateCycles(llvm::ArrayRef<TraversalStep> Steps,
                        llvm::ArrayRef<ArrayId> PackedArrays,
                        const ProblemSize &Size, const Machine &Target) const;

private:
  struct Subscript {
    /// Zero if it is not constant.
    int64_t ByteStride = 0;
    /// The magnitude for each loop variable.
    llvm::SmallVector<int64_t, 8> Coefficients;
    bool operator==(const Subscript &) const = default;
  };
  /// Contiguous runs of memory, in whole cache lines.
  struct Footprint {
    double RunCount = 0;
    double Bytes = 0;
    /// Above 1 if the runs map to only some sets of the first-level cache.
    double ConflictFactor = 1;
  };
  /// The accesses to an array whose subscripts differ only by offsets.
  struct Stream {
    ArrayId Array = 0;
    llvm::SmallVector<Subscript, 4> Subscripts;
    int64_t ElementBytes = 0;
    bool IsWritten = false;

    /// Returns what `Extents` iterations of each loop access.
    Footprint computeFootprint(llvm::ArrayRef<double> Extents,
                               bool IsPacked) const;
  };

  const LoopNestInfo &Info;
  std::vector<Stream> Streams;
};

} // namespace tessera

#endif
