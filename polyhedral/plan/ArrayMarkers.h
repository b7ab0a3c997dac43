// Finds the arrays that a name in `pack array(...)` refers to.
#ifndef TESSERA_PLAN_ARRAYMARKERS_H
#define TESSERA_PLAN_ARRAYMARKERS_H

#include "polyhedral/model/Nest.h"

namespace tessera {

std::vector<ArrayId> findArraysForMarker(const Nest &N,
                                         const ArrayMarker &Marker);

} // namespace tessera

#endif
