// Accesses to the fields of small structures, which need no gather or scatter.
#ifndef TESSERA_SPMD_INTERLEAVING_H
#define TESSERA_SPMD_INTERLEAVING_H

#include "polyhedral/spmd/Tail.h"

namespace tessera::spmd {

/// Whether accesses with that stride in elements are contiguous vectors and
/// shuffles.
inline bool isInterleaved(std::optional<int64_t> Stride) {
  return Stride && *Stride > 1 && *Stride <= 4;
}

/// Stores of the vector part that together write every field.
struct StoreGroup {
  /// In the order of their addresses.
  llvm::SmallVector<llvm::StoreInst *, 4> Fields;
  /// The store at which all of them may run.
  const llvm::StoreInst *Last = nullptr;
};

/// The group of each store that has one.
using StoreGroups = llvm::DenseMap<const llvm::Instruction *, StoreGroup>;
StoreGroups findStoreGroups(const Divergence &Shapes, const Footprints &Arrays,
                            const Tail &Sequential);

} // namespace tessera::spmd

#endif
