// Dot-product instructions on narrow elements packed into 32-bit words.

#ifndef TESSERA_GENERATE_DOTPRODUCT_H
#define TESSERA_GENERATE_DOTPRODUCT_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

/// `Inputs` are the accumulator and two packed operands, as scalars or as
/// vectors of any length.
llvm::Value *emitDot(CodeGenContext &F, DotKind Kind,
                     llvm::ArrayRef<llvm::Value *> Inputs);

} // namespace tessera

#endif
