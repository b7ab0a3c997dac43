// `std::max(a[i], b[i])` and `?:` on lvalues select an address and then load
// from it. The model requires each load to access a single array.
#ifndef TESSERA_FIND_UNFOLDPOINTERSELECTS_H
#define TESSERA_FIND_UNFOLDPOINTERSELECTS_H

#include "llvm/Analysis/LoopInfo.h"

namespace tessera {

/// Rewrites each load in a loop from a select or a phi of addresses into one
/// load per arm. Returns whether it changed `F`, which invalidates `LI`.
bool unfoldPointerSelects(llvm::Function &F, const llvm::LoopInfo &LI);

} // namespace tessera

#endif
