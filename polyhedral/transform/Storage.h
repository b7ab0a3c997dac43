// Assigns storage to values, once the loop order is final.
#ifndef TESSERA_TRANSFORM_STORAGE_H
#define TESSERA_TRANSFORM_STORAGE_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Allocates a buffer for each scalar, sized for its simultaneously live
/// values.
void allocateScalarBuffers(Nest &N);

/// The outermost loop of a buffer's copy-in or copy-out.
struct CopyLoop {
  unsigned Id;
  ArrayId Buffer;
};

/// Copies the footprint of `Request.Array` in the loop `Id` into buffers, one
/// for each access pattern. Throws a `RejectReason` and changes nothing if the
/// footprint is unknown.
std::vector<CopyLoop> packArray(Nest &N, unsigned Id,
                                const PackRequest &Request);

/// In each register tile, promotes the written elements with loop-invariant
/// addresses to registers.
void promoteToRegisters(Nest &N);

} // namespace tessera

#endif
