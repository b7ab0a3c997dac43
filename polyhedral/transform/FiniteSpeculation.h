// Clang tests each complex product for NaN, and then calls the library to
// recover infinities. On operands of moderate magnitude it never does.
#ifndef TESSERA_TRANSFORM_FINITESPECULATION_H
#define TESSERA_TRANSFORM_FINITESPECULATION_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Whether `S` has the NaN recovery of a complex product.
bool hasNaNRecovery(const Statement &S);

/// Removes the NaN tests from the deepest statements under `Root`, and adds a
/// run-time check that their operands are finite and too small to overflow. The
/// nest must not write the operands, and must reuse them so that the check is
/// cheap. Returns whether any test was removed.
bool speculateFiniteOperands(Nest &N, unsigned Root);

} // namespace tessera

#endif
