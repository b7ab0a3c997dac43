// The strategies, in the order in which the search tries them.
#ifndef TESSERA_SEARCH_STRATEGYTABLE_H
#define TESSERA_SEARCH_STRATEGYTABLE_H

#include "polyhedral/plan/Strategy.h"

namespace tessera {

/// Those worth trying on the loop `Root`, which has another loop inside.
std::vector<const Strategy *>
selectStrategies(Nest &N, const LoopNestInfo &Info, const PlanContext &Context);

/// Any strategy of the table. An unknown `Name` is an internal error.
const Strategy &getStrategy(llvm::StringRef Name);

} // namespace tessera

#endif
