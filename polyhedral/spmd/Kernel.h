// The function that runs the groups of a loop.
#ifndef TESSERA_SPMD_KERNEL_H
#define TESSERA_SPMD_KERNEL_H

#include "polyhedral/Options.h"
#include "polyhedral/spmd/Plan.h"

namespace tessera::spmd {

/// The kernel takes the trip count, the first iteration's arguments, and a
/// pointer for the result of each carried value. It returns how many iterations
/// it has run, as it stops early if a check fails.
llvm::Function *createKernel(const Plan &P, const Options &Opts);

} // namespace tessera::spmd

#endif
