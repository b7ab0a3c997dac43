// In C, an array whose size is a `const int` has variable length.
#ifndef TESSERA_FIND_CONSTANTALLOCAS_H
#define TESSERA_FIND_CONSTANTALLOCAS_H

#include "llvm/IR/PassManager.h"

namespace tessera {

/// Turns small variable-length arrays of constant size that loops declare into
/// fixed locals. Returns whether `F` changed.
bool hoistConstantAllocas(llvm::Function &F,
                          llvm::FunctionAnalysisManager &FAM);

} // namespace tessera

#endif
