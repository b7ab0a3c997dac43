// Splits the iterations of a loop nest among copies of it.

#ifndef TESSERA_TRANSFORM_PARTITION_H
#define TESSERA_TRANSFORM_PARTITION_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Returns the iterations that `Part` executes of the statement at `Index` in
/// program order.
using PartitionFunction = llvm::function_ref<isl::set(
    unsigned Part, unsigned Index, const Statement &)>;

/// Replaces the loop `Id` with `Count` consecutive copies. Returns the IDs of
/// the non-empty ones.
std::vector<unsigned> partitionLoop(Nest &N, unsigned Id, unsigned Count,
                                    PartitionFunction GetPartDomain);

/// Like `partitionLoop`, for whole statements. `Parts` has each statement's
/// part index.
std::vector<unsigned> distributeStatements(Nest &N, unsigned Id,
                                           llvm::ArrayRef<unsigned> Parts);

} // namespace tessera

#endif
