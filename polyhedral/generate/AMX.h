// Emits the reduction of a register tile with AMX instructions.

#ifndef TESSERA_GENERATE_AMX_H
#define TESSERA_GENERATE_AMX_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

/// Returns the address of the accumulator at `Row` and `Lane`. It is in memory,
/// as tile registers can only be loaded and stored.
llvm::Value *getAccumulatorAddress(CodeGenContext &F,
                                   ArrayStorage &Accumulators, int64_t Row,
                                   int64_t Lane);

/// Keeps the accumulators in tile registers during the loop. `EmitLoop` emits
/// the loop around the body that it is given.
void emitAMXProduct(
    CodeGenContext &F, const VectorStatement &Stmt,
    llvm::function_ref<void(llvm::function_ref<void()>)> EmitLoop);

} // namespace tessera

#endif
