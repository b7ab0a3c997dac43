// The source's bounds checks, assertions and overflow checks. A kernel runs
// only if none of them would fail.
#ifndef TESSERA_MODEL_SOURCECHECKS_H
#define TESSERA_MODEL_SOURCECHECKS_H

#include "polyhedral/model/PredicatedBody.h"

namespace tessera {

/// Moves the statements that are checks from the tree of `N` to its
/// `CheckInspector`.
void extractCheckInspector(Nest &N, const PredicatedBody &T);

} // namespace tessera

#endif
