// Turns local variables into SSA values.
#ifndef TESSERA_FIND_LOCALPROMOTION_H
#define TESSERA_FIND_LOCALPROMOTION_H

#include "llvm/IR/PassManager.h"

namespace tessera {

/// Scalar replacement that knows a scalar variable to be undefined at the start
/// of its lifetime. LLVM's would carry it over from the previous iteration.
struct PromoteLocalsPass : llvm::PassInfoMixin<PromoteLocalsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

} // namespace tessera

#endif
