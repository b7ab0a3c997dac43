// On some targets LLVM vectorizes an ordered reduction of products. It rounds
// the products of each full vector and fuses only the remainder, so the result
// depends on a vector length that is chosen after Tessera has run.
#ifndef TESSERA_PLAN_ORDEREDREDUCTIONS_H
#define TESSERA_PLAN_ORDEREDREDUCTIONS_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Rejects a nest with such a reduction. LLVM does not vectorize one with a
/// large stride, so a stride that is unknown at compile time gets a run-time
/// check.
void rejectOrderedReductions(Nest &N);

} // namespace tessera

#endif
