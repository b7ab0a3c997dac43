// Forward substitution of scalars, and their scopes.
#ifndef TESSERA_TRANSFORM_SCALARFORWARDING_H
#define TESSERA_TRANSFORM_SCALARFORWARDING_H

#include "polyhedral/model/Nest.h"
#include "llvm/ADT/DenseSet.h"

namespace tessera {

/// Returns how many leading subscripts of `Element` are the loop variables of
/// `S` in order. Those of a privatized array continue with its own.
unsigned countExpandedDims(const Statement &S, const Access &Element);

/// Returns the scalars that have separate elements for each iteration of the
/// loop at `Cursor`, and no access outside it.
llvm::DenseSet<ArrayId> findPrivateScalars(const Nest &N,
                                           const LoopCursor &Cursor);

/// Recomputes a scalar in each statement that reads it, if there are several
/// and its value depends only on data that the nest does not write.
void forwardSharedScalars(Nest &N);

} // namespace tessera

#endif
