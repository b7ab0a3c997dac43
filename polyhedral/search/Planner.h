// The automatic planner, for `-fpolly` and the bare `tile` directive.
#ifndef TESSERA_SEARCH_PLANNER_H
#define TESSERA_SEARCH_PLANNER_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

/// Plans the loop `Root` and those inside it. Returns the first of the loops
/// that replace it. `P` is unspecified on failure.
Result<unsigned> planLoop(Plan &P, unsigned Root, const PlanContext &Context);

/// The same for the whole nest. If that is several loops, they must fuse.
Result<> planNest(Plan &P, const PlanContext &Context);

} // namespace tessera

#endif
