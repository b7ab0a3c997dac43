// Chooses the loops that `-fpolly-parallel` parallelizes.

#ifndef TESSERA_PLAN_THREADS_H
#define TESSERA_PLAN_THREADS_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

/// Parallelizes the loop `Id` if its iterations are independent.
bool parallelizeLoop(Plan &P, unsigned Id, const PlanContext &Context);

/// Does so for the outermost such loops under `Root`, unless some are parallel
/// already. Two loops over dependent blocks run as a doacross pipeline.
void parallelizeOutermostLoops(Plan &P, unsigned Root,
                               const PlanContext &Context);

/// Lets `Parallel` run on one thread where `Serial` would run, if it has the
/// same loops. That saves a kernel. Returns whether it did.
bool mergeSerialVariant(Plan &Parallel, const Plan &Serial);

} // namespace tessera

#endif
