// Cache blocks and packing for a register tile whose operands are reused.

#ifndef TESSERA_PLAN_CACHEBLOCKING_H
#define TESSERA_PLAN_CACHEBLOCKING_H

#include "polyhedral/plan/MicroKernelShape.h"
#include "polyhedral/transform/Tile.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tessera {

class CacheBlocking {
public:
  CacheBlocking(const LoopNestInfo &Info, const MicroKernelShape &Shape,
                const PlanContext &Context);

  /// Whether later register tiles reuse some operand.
  bool hasReuse() const {
    return HasReduction && (RowBytes || LaneBytes) && Shape.UnrollLevel;
  }
  bool shouldPack(const OperationInfo &Op) const;
  std::vector<PackRequest> getPackRequests() const;
  llvm::SmallVector<ArrayId> getPackedArrays() const {
    return llvm::map_to_vector(getPackRequests(),
                               std::mem_fn(&PackRequest::Array));
  }
  std::vector<TileDim> computeCacheTiles() const;
  /// Returns the second-level tiles that flags request inside `Blocks`.
  std::vector<TileDim>
  getSecondLevelTiles(llvm::ArrayRef<TileDim> Blocks) const;
  applied::CacheBlocks describeBlocks(llvm::ArrayRef<TileDim> Blocks) const;
  /// Returns the level to parallelize when each thread packs private panels,
  /// and the minimum trip count at which that is faster than shared panels.
  std::pair<unsigned, int64_t> getPrivatePanelLevel() const;
  /// Whether the nest is a batch of contractions that share no operand.
  bool isBatched() const;

private:
  /// A loop's role for the two operands of the register tile.
  enum class LoopRole : uint8_t { Batch, Rows, Lanes, Reduction };

  bool isOperand(const OperationInfo &Op) const;
  bool isExpandedFactor(const OperationInfo &Op) const;
  bool canBroadcastInPlace(const OperationInfo &Op) const;
  bool fitsInL1Unpacked(const OperationInfo &Op) const;
  LoopRole getLoopRole(unsigned Level) const;
  void addBlocks(LoopRole TargetRole, int64_t Points,
                 std::vector<TileDim> &Dims) const;

  const LoopNestInfo &Info;
  const MicroKernelShape &Shape;
  const PlanContext &Context;
  bool HasReduction = false;
  /// The bytes that one reduction step loads per row, and per lane.
  int64_t RowBytes = 0;
  int64_t LaneBytes = 0;
};

/// Whether `Opts` allows the planner to pack the arrays of `Info`.
bool isPackingEnabled(const LoopNestInfo &Info, const Options &Opts);

} // namespace tessera

#endif
