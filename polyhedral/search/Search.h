// Applies strategies to loops, by searching or by replaying recorded decisions.
#ifndef TESSERA_SEARCH_SEARCH_H
#define TESSERA_SEARCH_SEARCH_H

#include "polyhedral/plan/Strategy.h"

namespace tessera {

/// Applies the candidate `Values` of the strategy `Name` to the loop `Root`.
/// Leaves `P` unchanged on failure.
Result<> applyStrategy(Plan &P, llvm::StringRef Name, unsigned Root,
                       const Parameters &Values, const PlanContext &Context);

/// The one of the two reasons that tells a user more, or else `First`.
RejectReason chooseReason(const RejectReason &First,
                          const RejectReason &Second);

} // namespace tessera

#endif
