// Finds directives that are estimated to cost far more than they gain.
#ifndef TESSERA_PLAN_DIRECTIVECOST_H
#define TESSERA_PLAN_DIRECTIVECOST_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

/// Warns of each `pack` in `P` whose copy is neither reused nor reordered.
void checkPackCosts(Plan &P);

/// Warns if the directive `Interchange` makes the deepest body of `P` several
/// times slower than it is in `Source`.
void checkInterchangeCost(Plan &P, Nest &Source, const Directive &Interchange,
                          const Machine &Target);

} // namespace tessera

#endif
