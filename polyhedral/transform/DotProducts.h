// Groups the iterations of a reduction of narrow products for dot-product
// instructions.

#ifndef TESSERA_TRANSFORM_DOTPRODUCTS_H
#define TESSERA_TRANSFORM_DOTPRODUCTS_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// If the deepest statement under `Root` sums narrow products in a loop other
/// than its innermost, interchanges the loops inside that reduction loop with
/// it. Returns the ID of the loop at the position of `Root`.
unsigned sinkDotProductReduction(Nest &N, unsigned Root);

/// Makes each iteration of the innermost loop `Id` execute a group of reduction
/// steps, with the first kind in `Available` that is exact for its statement.
/// Adds a remainder loop after it. Returns the group size, or zero if nothing
/// changed.
int64_t formDotProducts(Nest &N, unsigned Id,
                        llvm::ArrayRef<DotKind> Available);

/// Expands VNNI-packed loads into narrow loads and shifts. Runs once the loads
/// are at their final position.
void expandVnniLoads(Nest &N);

} // namespace tessera

#endif
