// The call of a kernel, and its guards, in the function that has the loop.
#ifndef TESSERA_SPMD_CALLSITE_H
#define TESSERA_SPMD_CALLSITE_H

#include "polyhedral/Options.h"
#include "polyhedral/spmd/Plan.h"

namespace tessera::spmd {

/// Calls a new kernel before the loop, which runs the remaining iterations.
/// Leaves the function unchanged if it throws.
llvm::Function *emitKernelCall(const Plan &P, const Options &Opts,
                               llvm::ScalarEvolution &SE);

} // namespace tessera::spmd

#endif
