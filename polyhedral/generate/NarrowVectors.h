// Keeps the unused lanes of a vector register from raising floating-point
// exceptions.
#ifndef TESSERA_GENERATE_NARROWVECTORS_H
#define TESSERA_GENERATE_NARROWVECTORS_H

#include "llvm/IR/PassManager.h"

namespace tessera {

/// The function attribute of kernels and their workers.
inline constexpr llvm::StringLiteral KernelAttribute = "tessera-kernel";

/// Pads each floating-point vector operation in a kernel to a whole register
/// with copies of its first lane, where LLVM would leave the other lanes
/// undefined. Runs at OptimizerLast, as the SLP vectorizer also creates such
/// operations.
struct PadNarrowVectorsPass : llvm::PassInfoMixin<PadNarrowVectorsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
  static bool isRequired() { return true; }
};

} // namespace tessera

#endif
