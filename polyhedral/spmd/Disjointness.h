// Without `restrict`, an iteration reloads and stores an element around each
// store to another array. The inspector can show such arrays disjoint, so those
// accesses may go before they become gathers and scatters.
#ifndef TESSERA_SPMD_DISJOINTNESS_H
#define TESSERA_SPMD_DISJOINTNESS_H

#include "polyhedral/spmd/Footprints.h"
#include "llvm/IR/ValueHandle.h"

namespace tessera::spmd {

class DisjointObjects {
public:
  /// Simplifies the iteration on the assumption that its bounded floating-point
  /// arrays are disjoint, if it has accesses to save.
  explicit DisjointObjects(Iteration &It);

  /// Whether the iteration relies on the two not overlapping. Their stores may
  /// be gone since.
  bool containsBoth(const Footprint &First, const Footprint &Second) const;
  /// Throws a RejectReason if the inspector can no longer check the assumption.
  void requireBounds(const Footprints &Arrays) const;

private:
  llvm::SmallVector<llvm::Instruction *> addScopes(const Iteration &It);

  /// All that the iteration accessed before, those that it wrote, and those
  /// with a scope.
  llvm::SmallVector<llvm::WeakTrackingVH> Accessed;
  llvm::SmallVector<llvm::WeakTrackingVH> Written;
  llvm::SmallVector<llvm::WeakTrackingVH> Objects;
  /// Those with accesses to save. Each is disjoint from all other `Objects`.
  llvm::SmallVector<llvm::WeakTrackingVH> Simplified;
};

} // namespace tessera::spmd

#endif
