// Computes the memory layout of a kernel's arrays and allocates its buffers.
#ifndef TESSERA_GENERATE_ARRAYS_H
#define TESSERA_GENERATE_ARRAYS_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

/// Computes the origins and strides of the program's arrays, and gives every
/// array an alias scope.
void emitArrayAddresses(CodeGenContext &F);

/// Allocates each buffer on the stack or in a single heap block. Returns that
/// block for the caller to release, or null if no buffer can need the heap.
llvm::Value *allocateBuffers(CodeGenContext &F);

} // namespace tessera

#endif
