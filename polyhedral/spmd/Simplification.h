// The scalar optimizations that an iteration gets before it is analysed.
#ifndef TESSERA_SPMD_SIMPLIFICATION_H
#define TESSERA_SPMD_SIMPLIFICATION_H

#include "llvm/IR/PassManager.h"

namespace tessera::spmd {

/// Hoists invariants, unrolls short loops, and turns memory intrinsics into
/// loops and vectors into scalars. Leaves no hint and no switch.
void simplifyIteration(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Repeats the passes that remove and hoist accesses.
void simplifyAccesses(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

} // namespace tessera::spmd

#endif
