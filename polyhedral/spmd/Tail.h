// Splits an iteration into a vector part, which a group of lanes runs together,
// and a tail, which they then run one by one in the source's order.
#ifndef TESSERA_SPMD_TAIL_H
#define TESSERA_SPMD_TAIL_H

#include "polyhedral/spmd/Footprints.h"

namespace tessera::spmd {

class Tail {
public:
  /// Throws a RejectReason if no split is legal.
  Tail(const Divergence &Shapes, const Footprints &Arrays);

  /// True for carried values too.
  bool contains(const llvm::Value *V) const { return Members.contains(V); }
  bool contains(const Loop &L) const {
    return contains(&L.getHeader()->front());
  }
  bool empty() const { return Members.empty(); }
  /// Whether the tail only selects new carried values, as a search for an
  /// extremum does. The vector part then evaluates it too, and skips it if no
  /// lane would change them.
  bool isSearch() const { return IsSearch; }
  /// Whether no store to shared memory precedes `I` in the vector part, so
  /// that the original loop can take over the group from there.
  bool canAbandonAt(const llvm::Instruction &I) const;
  /// The bounded arrays that the unbounded `Access` must be checked against as
  /// it runs.
  llvm::SmallVector<unsigned>
  collectCheckedArrays(const llvm::Instruction &Access) const;
  /// Whether the tail checks a store, and stops if that check fails.
  bool mayStopEarly() const;
  bool hasAccessTo(const Footprint &Array) const;
  bool containsAll(const Footprint &Array) const;

private:
  void add(llvm::Value *V);
  void propagate();
  void addConflictingAccesses(const llvm::Instruction &Access);
  void addStoresBeforeChecks();
  void addUsesOfExposedLoads();
  void addCriticalUses(llvm::Instruction &Load);
  bool hasCheckedStoreTo(unsigned Index) const;
  bool mayFail(llvm::Instruction &I) const;
  bool isSharedVectorStore(const llvm::Instruction &I) const;
  bool matchSearch() const;

  const Divergence &Shapes;
  const Footprints &Arrays;
  llvm::SmallPtrSet<const llvm::Value *, 32> Members;
  llvm::SmallVector<llvm::Value *> Pending;
  bool IsSearch = false;
};

} // namespace tessera::spmd

#endif
