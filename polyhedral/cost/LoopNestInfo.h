// The strides and trip counts of one loop body of a nest.
#ifndef TESSERA_COST_LOOPNESTINFO_H
#define TESSERA_COST_LOOPNESTINFO_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// The stride of an operation along a loop.
enum class StrideKind : uint8_t { Invariant, Unit, NonUnit };

constexpr int64_t MaxInterleaveFactor = 4;

struct OperationInfo {
  const Statement *Stmt = nullptr;
  OpId Id = 0;
  /// For each level.
  llvm::SmallVector<StrideKind, 8> StrideKinds;
  /// For each level: the stride in elements, or zero if it is not constant.
  llvm::SmallVector<int64_t, 8> Strides;
  /// Whether it reads or writes an element that the body writes.
  bool IsOutput = false;
  /// For arithmetic whose only varying input is one load: its array. Packing
  /// that array then computes it.
  std::optional<ArrayId> ScaledArray;
  /// Whether an earlier operation of its kind accesses the same array, and the
  /// same field of its elements.
  bool RepeatsField = false;
  /// Whether LLVM computes it in the narrower type that its statement stores.
  bool IsNarrowed = false;

  const Operation &getOperation() const { return Stmt->Ops[Id]; }
  bool varies(unsigned Level) const {
    return StrideKinds[Level] != StrideKind::Invariant;
  }
  /// Whether it is an indirect load with a separate address at each iteration
  /// of a level.
  bool isGather(unsigned Level) const {
    return getOperation().Element && getOperation().Element->IsIndirect &&
           StrideKinds[Level] == StrideKind::NonUnit;
  }
};

struct LoopLevel {
  unsigned Id = 0;
  unsigned DimensionId = 0;
  std::string Name;
  /// Zero if it is unknown at compile time.
  int64_t MaxTripCount = 0;
  bool IsInTile = false;
  /// Whether it only offsets a subscript, as `d` does in `out[x] += in[x + d]`.
  bool IsWindow = false;
  /// The extent of an array dimension that it steps through, or else of the
  /// nest's grid. Zero if neither is constant.
  int64_t ArrayExtent = 0;
  /// For a loop over tiles, their size.
  int64_t TileSize = 1;
  /// Whether it carries a flow dependence with a short distance.
  bool HasRecurrence = false;
  /// Whether iterations write distinct elements, and carry no recurrence.
  bool IsParallel = false;
};

/// Valid until the tree changes.
struct LoopNestInfo {
  /// For the deepest body under the loop `Root`.
  LoopNestInfo(Nest &N, unsigned Root);
  /// For the body that holds `Path`, which starts at the loop at `Cursor`.
  LoopNestInfo(const Nest &N, const LoopCursor &Cursor,
               const StatementPath &Path);

  const Nest &N;
  /// The number of loops around the root.
  unsigned Depth;
  const Statement *Deepest;
  /// All statements of the innermost loop.
  std::vector<const Statement *> Statements;
  /// The loops around the root, with their trip counts only.
  std::vector<LoopLevel> OuterLevels;
  /// From the root inward.
  std::vector<LoopLevel> Levels;
  /// The operations of the innermost body, each load once.
  std::vector<OperationInfo> Ops;
  /// Whether every statement under the root can run in vectors.
  bool IsVectorizable = true;

  /// Whether it reads the array of the results, but no element being written.
  bool readsOtherResult(const OperationInfo &Op) const;
  bool readsOtherResults() const;
  /// Whether consecutive executions of the innermost loop update the same
  /// elements.
  bool updatesOneRow() const;
  /// The bytes in a lane of the widest value that varies along a level.
  int64_t getLaneBytes(unsigned Level) const;
  /// Whether `Load` reads what `Store` wrote a few steps of a level before.
  bool isShortFlowDependence(const Operation &Store, const Operation &Load,
                             unsigned Level) const;
  unsigned getInnermostLevel() const { return Levels.size() - 1; }
  /// Whether the innermost loop has the same bounds all along a level.
  bool isRectangular(unsigned Level) const;
  std::vector<std::string>
  getLoopNames(llvm::ArrayRef<unsigned> Selected) const;
  /// Returns the number of lanes along `Level` in a vector of `VectorBits`.
  int64_t getVectorWidth(unsigned Level, int64_t VectorBits) const;
  unsigned getRootId() const { return Levels.front().Id; }
};

int64_t getTypeBytes(const llvm::Type *T);

/// How an access of `S` moves with one of its loop variables.
StrideKind getStrideKind(const Nest &N, const Statement &S, const Operation &Op,
                         unsigned Dim);

} // namespace tessera

#endif
