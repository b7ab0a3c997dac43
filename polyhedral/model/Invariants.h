// Finds the values that are invariant in a nest.
#ifndef TESSERA_MODEL_INVARIANTS_H
#define TESSERA_MODEL_INVARIANTS_H

#include "polyhedral/find/Region.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tessera {

/// Maps each instruction of `R` with invariant operands to its leader, the
/// first equivalent instruction. A load or a division is included if `MayHoist`
/// returns true for it. `Assumed` are included whatever their operands.
llvm::DenseMap<llvm::Value *, llvm::Value *>
findInvariants(const Region &R,
               llvm::function_ref<bool(const llvm::Instruction &)> MayHoist,
               const llvm::SmallPtrSetImpl<const llvm::Value *> &Assumed);

/// The backward slice of the loop bounds in `R`.
llvm::SmallPtrSet<const llvm::Value *, 16>
collectBoundComputations(const Region &R);

} // namespace tessera

#endif
