// Estimates the cycles per iteration of one loop body.
#ifndef TESSERA_COST_BODYCOST_H
#define TESSERA_COST_BODYCOST_H

#include "polyhedral/cost/Traffic.h"
#include "polyhedral/transform/Tile.h"

namespace tessera {

struct MicroKernelShape {
  /// Indices into `LoopNestInfo::Levels`.
  unsigned VectorLevel = 0;
  std::optional<unsigned> UnrollLevel;
  int64_t VectorWidth = 1;
  int64_t VectorCount = 1;
  int64_t RowCount = 1;

  int64_t getLaneCount() const { return VectorWidth * VectorCount; }
};

/// A register tile, and the cache blocks and the buffers around it.
struct TiledSchedule {
  MicroKernelShape Shape;
  /// Outermost first.
  std::vector<TileDim> Blocks;
  /// The arrays whose strided accesses go to a contiguous buffer.
  llvm::SmallVector<ArrayId> PackedArrays;
  /// Those whose copies are counted for another body.
  llvm::SmallVector<ArrayId> SharedBuffers;
};

struct TileEstimate {
  double Cycles = 0;
  /// Whether the tile fits the registers and the limits on code size.
  bool IsFeasible = true;
  int64_t InstructionCount = 0;
};

class BodyCost {
public:
  BodyCost(LoopNestInfo Info, const Machine &Target);
  BodyCost(const BodyCost &) = delete;
  BodyCost &operator=(const BodyCost &) = delete;

  /// As LLVM compiles the loops, if they are nested in `Order`, which lists
  /// levels from the outermost inward. If it is empty, they keep their order.
  double estimateLoops(const ProblemSize &Size,
                       llvm::ArrayRef<unsigned> Order = {}) const;
  /// The same without cache misses.
  double estimateLoopInstructions(const ProblemSize &Size,
                                  llvm::ArrayRef<unsigned> Order = {}) const;
  /// The cache misses alone.
  double estimateLoopTraffic(const ProblemSize &Size,
                             llvm::ArrayRef<unsigned> Order = {}) const;

  /// With only the innermost loop in vectors of `Width`, which overlap at the
  /// ends of a row and are aligned between them.
  double estimateInnerVectors(int64_t Width, const ProblemSize &Size) const;

  /// In a register tile, with its packing and its cache misses. The tile's
  /// instructions take `InstructionScale` times as long as estimated.
  double estimateTiled(const TiledSchedule &Schedule, const ProblemSize &Size,
                       double InstructionScale = 1) const;
  /// Returns `Schedule`, which is for the levels of `Owner`, for the levels of
  /// this body. Fails if the body is outside the vector loop.
  std::optional<TiledSchedule> adoptSchedule(TiledSchedule Schedule,
                                             const LoopNestInfo &Owner) const;
  /// The instructions of the register tile alone.
  TileEstimate estimateTileInstructions(const TiledSchedule &Schedule,
                                        const ProblemSize &Size) const;

  /// Returns the cycles on `Width` contiguous lanes, with no reuse and no
  /// latency, for all operations or those that vary along `Level`.
  double estimateThroughput(int64_t Width,
                            std::optional<unsigned> Level = std::nullopt) const;
  /// Returns the cycles of the arithmetic alone.
  double estimateArithmetic(int64_t Width) const;
  /// Returns the cycles of `Op`, one of `Info.Ops`, on `Width` lanes in
  /// registers of `VectorBits`, or else of a kernel.
  double getArithmeticCycles(const OperationInfo &Op, int64_t Width,
                             int64_t VectorBits = 0) const;
  /// Returns the latency between consecutive iterations of `Level`.
  double getRecurrenceCycles(unsigned Level) const {
    return Recurrences[Level];
  }
  /// Whether the body writes one row of an array and reads another. LLVM's
  /// alias check then covers the whole array, and selects its scalar loop.
  bool failsAliasCheck() const { return FailsAliasCheck; }
  /// As in `Info`, but cached.
  bool isRectangular(unsigned Level) const;

  const LoopNestInfo Info;
  const Machine &Target;

private:
  llvm::SmallVector<unsigned, 8>
  completeOrder(llvm::ArrayRef<unsigned> Order) const;
  double estimateCopy(const OperationInfo &Op, const TiledSchedule &Schedule,
                      const ProblemSize &Size) const;
  double estimatePacking(const TiledSchedule &Schedule,
                         const ProblemSize &Size) const;

  Traffic Misses;
  bool FailsAliasCheck;
  llvm::SmallVector<double, 8> Recurrences;
  mutable llvm::DenseMap<unsigned, bool> RectangularLevels;
  mutable llvm::DenseMap<std::tuple<const OperationInfo *, int64_t, int64_t>,
                         double>
      ArithmeticCycles;
};

/// Returns the time of instructions and cache misses that overlap.
double overlapWithTraffic(double InstructionCycles, double TrafficCycles);

} // namespace tessera

#endif
