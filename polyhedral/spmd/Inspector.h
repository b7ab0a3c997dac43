// Shows at run time that the iterations of a group are independent. The
// inspector follows the first iteration, without its floating-point data, and
// records the addresses of each array. Other iterations add a multiple of the
// stride.
#ifndef TESSERA_SPMD_INSPECTOR_H
#define TESSERA_SPMD_INSPECTOR_H

#include "polyhedral/generate/BlockBuilder.h"
#include "polyhedral/spmd/Plan.h"

namespace tessera::spmd {

/// The run-time facts about a footprint, as 64-bit integers.
struct Bounds {
  /// The addresses of the first iteration, or the offsets in a row. Both are
  /// zero if it accesses none.
  llvm::Value *Begin = nullptr;
  llvm::Value *End = nullptr;
  /// The bytes between iterations, or between the entries of a table of rows.
  llvm::Value *Stride = nullptr;
  /// The first iteration's entry in that table.
  llvm::Value *Entry = nullptr;
  /// The addresses of all iterations, or of the rows of the current group.
  llvm::Value *SpanBegin = nullptr;
  llvm::Value *SpanEnd = nullptr;
  /// If the iterations may interleave: see runtime/period.c.
  llvm::Value *Cell = nullptr;
  llvm::Value *Period = nullptr;
  /// The lanes' copies. Lane `l` has the element at offset `o` from `Begin` at
  /// `o * Width + l * ElementBytes`.
  llvm::Value *Buffer = nullptr;
  /// For a scratch array, a byte for each element: whether it is written.
  llvm::Value *WrittenMap = nullptr;
};

/// Each emits checks that branch to `F.Fallback`.
class Inspector {
public:
  /// `Arguments` are those of the first iteration.
  Inspector(BlockBuilder &F, const Plan &P,
            llvm::ArrayRef<llvm::Value *> Arguments, llvm::Value *TripCount);

  /// Fills in `Arrays`, and checks all but the rows and the scratch arrays.
  void checkFootprints();
  /// Needs each `WrittenMap`, and fills it in.
  void checkScratchArrays();
  /// `Rows` has a vector of addresses for each array with rows, and
  /// `LaneIndices` the iteration of each lane in the group.
  void checkRows(llvm::ArrayRef<llvm::Value *> Rows, llvm::Value *LaneIndices,
                 llvm::Value *LaneCount);

  /// Indexed by footprint.
  std::vector<Bounds> Arrays;

private:
  bool needsDisjointness(unsigned First, unsigned Second) const;
  bool needsIndependence(const Footprint &Array) const;
  bool needsPeriod(unsigned Index) const;
  bool mayBeInPlace(unsigned First, unsigned Second) const;
  llvm::Value *emitIsIndependent(const Bounds &Array);
  llvm::Value *emitIsInPlace(unsigned First, unsigned Second);

  BlockBuilder &F;
  llvm::IRBuilder<> &B;
  const Plan &P;
  llvm::ArrayRef<llvm::Value *> Arguments;
  llvm::Value *TripCount;
};

/// Whether [`Begin`, `End`) overlaps the span of `Array`. They may be vectors.
llvm::Value *emitOverlapsSpan(BlockBuilder &F, llvm::Value *Begin,
                              llvm::Value *End, const Bounds &Array);

/// The largest stride with which a group's offsets fit 32 bits.
constexpr int64_t MaxStride = (int64_t{1} << 25) - 1;

} // namespace tessera::spmd

#endif
