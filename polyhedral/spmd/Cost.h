// Estimates the cycles of an iteration, in scalars and in lanes.
#ifndef TESSERA_SPMD_COST_H
#define TESSERA_SPMD_COST_H

#include "polyhedral/spmd/Plan.h"

namespace tessera::spmd {

/// For the best width, among those of one, two and four registers.
Estimate estimateCost(const Plan &P);

/// The trip count of `L` if it is constant, and else a typical one.
double estimateTripCount(const Loop &L, llvm::ScalarEvolution &SE);

/// Whether a pragma lets LLVM regroup the reductions of `L`, as `omp simd`
/// does.
bool isSimdLoop(const Loop &L);

} // namespace tessera::spmd

#endif
