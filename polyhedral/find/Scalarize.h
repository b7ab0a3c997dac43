// Clang emits some groups of scalars as arrays or vectors. The model requires
// separate scalars.
#ifndef TESSERA_FIND_SCALARIZE_H
#define TESSERA_FIND_SCALARIZE_H

#include "llvm/IR/PassManager.h"

namespace tessera {

/// Unrolls the short search loops over a local array that `std::min({a, b, c})`
/// produces. Returns whether it changed `F`.
bool unrollListSearches(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Scalarizes the `<2 x float>` values in which calls pass
/// `std::complex<float>`, unless `F` uses other vector types. Returns whether
/// it changed `F`.
bool scalarizeFloatPairs(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

} // namespace tessera

#endif
