// Both arms of a branch often load the same row pointer. The model can use only
// row pointers whose loads are not data-dependent.
#ifndef TESSERA_FIND_COMMONLOADS_H
#define TESSERA_FIND_COMMONLOADS_H

#include "llvm/Analysis/LoopInfo.h"

namespace tessera {

/// Hoists the pointer loads that are common to both arms of a branch in a nest.
/// Returns whether it changed `F`.
bool hoistCommonLoads(llvm::Function &F, const llvm::LoopInfo &LI);

} // namespace tessera

#endif
