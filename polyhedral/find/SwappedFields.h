// Swapping two vectors, or two members, exchanges pointers that are kept in
// memory.
#ifndef TESSERA_FIND_SWAPPEDFIELDS_H
#define TESSERA_FIND_SWAPPEDFIELDS_H

#include "llvm/IR/PassManager.h"

namespace tessera {

/// Promotes the pointer fields that a loop swaps to local variables for its
/// duration, if no other access in it may alias them. Returns whether it
/// changed `F`.
bool localizeSwappedFields(llvm::Function &F,
                           llvm::FunctionAnalysisManager &FAM);

} // namespace tessera

#endif
