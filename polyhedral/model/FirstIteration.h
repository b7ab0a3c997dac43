// A size or a factor may be loaded only under a data-dependent condition. The
// load can still be hoisted if the first iteration would execute it.
#ifndef TESSERA_MODEL_FIRSTITERATION_H
#define TESSERA_MODEL_FIRSTITERATION_H

#include "polyhedral/find/Region.h"
#include "polyhedral/model/Nest.h"

namespace tessera {

/// Whether every iteration of `L` that reaches `From` also reaches `To`.
bool alwaysReaches(const llvm::BasicBlock *From, const llvm::BasicBlock *To,
                   const llvm::Loop *L);

/// The branch conditions, in order, under which `I` executes in the first
/// iteration of its loops. Returns nullopt if they cannot be evaluated before
/// the nest.
std::optional<std::vector<PathCondition>>
findFirstIterationPath(const llvm::Instruction &I, const Region &R,
                       const Nest &N);

} // namespace tessera

#endif
