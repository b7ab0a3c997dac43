// Removes the false dependences that temporary arrays cause.
#ifndef TESSERA_MODEL_ARRAYPRIVATIZATION_H
#define TESSERA_MODEL_ARRAYPRIVATIZATION_H

#include "polyhedral/find/Region.h"
#include "polyhedral/model/Nest.h"

namespace tessera {

/// Gives each iteration a private copy of an array that it writes before it
/// reads, as for scalars. Unless the array is local to the body, the last
/// iteration copies its values out to the original array.
void privatizeArrays(Nest &N, const Region &R);

} // namespace tessera

#endif
