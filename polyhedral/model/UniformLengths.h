// A matrix of nested containers is often traversed up to each row's `size()`. A
// kernel may assume that all rows are as long as the first.
#ifndef TESSERA_MODEL_UNIFORMLENGTHS_H
#define TESSERA_MODEL_UNIFORMLENGTHS_H

#include "polyhedral/find/Region.h"
#include "polyhedral/model/Nest.h"
#include "llvm/Analysis/AliasAnalysis.h"

namespace tessera {

/// The container sizes that bound loops of `R` and vary with its outer loops.
/// They can be computed for the first iteration, and no store changes them.
llvm::SmallPtrSet<const llvm::Value *, 2>
findRowLengths(const Region &R, const Nest &N, llvm::AAResults &Aliases);

} // namespace tessera

#endif
