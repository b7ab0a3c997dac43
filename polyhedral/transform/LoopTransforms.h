// Loop reversal, skewing, fusion, distribution and sinking.
#ifndef TESSERA_TRANSFORM_LOOPTRANSFORMS_H
#define TESSERA_TRANSFORM_LOOPTRANSFORMS_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Substitutes `Old` for the variable `Dim` throughout `Root`. `Old` is a
/// function of the new variables up to and including `Dim`.
void substituteVariable(Node &Root, unsigned Dim, const isl::aff &Old);

/// Rescales each innermost loop under `Root` whose domain has a constant
/// stride, so that it has no empty iterations.
void normalizeLoopStrides(Nest &N, unsigned Root);

void reverseLoop(Nest &N, unsigned Id);

/// Adds `Factor` times the variable of `Outer` to that of `Inner`.
void skewLoop(Nest &N, unsigned Outer, unsigned Inner, int64_t Factor);

/// Fuses the sibling loops `Ids` into the first. Nodes between them move before
/// the fused loop.
void fuseLoops(Nest &N, llvm::ArrayRef<unsigned> Ids);

/// Distributes the loop `Id`. `Parts` has a part index for each child, and the
/// new loops are ordered by that index.
std::vector<unsigned> distributeLoop(Nest &N, unsigned Id,
                                     llvm::ArrayRef<unsigned> Parts);

/// Sinks the loops in the body of `Id` that have the dimension IDs of
/// `Prototypes`, so that they enclose each sequence of statements, or each
/// statement if they are point loops of a register tile. They become copies of
/// `Prototypes`, in that order. A statement outside one of them gets a
/// single-iteration loop.
void sinkLoops(Nest &N, unsigned Id, llvm::ArrayRef<Loop> Prototypes);

} // namespace tessera

#endif
