// The run-time checks that select between a kernel and the original loops.
#ifndef TESSERA_GENERATE_CHECKS_H
#define TESSERA_GENERATE_CHECKS_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

llvm::Value *emitMinIterationChecks(CodeGenContext &F,
                                    const MinIterationChecks &Checks);

/// Emits the checks that stay in the caller: evaluates the invariants and
/// checks the sizes.
void emitSizeChecks(CodeGenContext &F);

/// Checks that subscripts stay within their dimensions, and that no memory that
/// the nest writes aliases another of its accesses.
void emitMemoryChecks(CodeGenContext &F);

} // namespace tessera

#endif
