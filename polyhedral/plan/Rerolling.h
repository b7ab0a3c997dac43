// Removes manual unrolling and register tiling. It merges statements, and so
// precedes the dependence analysis that plans are checked against.
#ifndef TESSERA_PLAN_REROLLING_H
#define TESSERA_PLAN_REROLLING_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

/// Rerolls the loops of `N` where dependences allow, unless a directive other
/// than a bare `tile` refers to the source's loops. Returns whether `N`
/// changed.
bool rerollLoops(Nest &N);

/// Adapts `P`, whose costs and recipe refer to the rerolled loops, to the loops
/// of the source.
void recordRerolling(Plan &P, const PlanContext &Context);

} // namespace tessera

#endif
