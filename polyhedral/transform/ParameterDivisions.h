// A bound that is rounded to a multiple of a constant has a division, which
// loop bounds, complete tiles and overlap checks only approximate.
#ifndef TESSERA_TRANSFORM_PARAMETERDIVISIONS_H
#define TESSERA_TRANSFORM_PARAMETERDIVISIONS_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Replaces each division of parameters in the domains of the statements with a
/// new parameter.
void replaceParameterDivisions(Nest &N);

} // namespace tessera

#endif
