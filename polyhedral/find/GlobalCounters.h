// Legacy C and f2c output use static or global variables as loop counters.
#ifndef TESSERA_FIND_GLOBALCOUNTERS_H
#define TESSERA_FIND_GLOBALCOUNTERS_H

#include "llvm/IR/PassManager.h"

namespace tessera {

/// Promotes such counters to local variables for the duration of a nest, if no
/// other access in the nest may alias them. Returns whether it changed `F`.
bool localizeGlobalCounters(llvm::Function &F,
                            llvm::FunctionAnalysisManager &FAM);

} // namespace tessera

#endif
