// Conditions for a kernel that concern its context and not its data: what
// inlining does to the function, and the floating-point environment.
#ifndef TESSERA_GENERATE_GUARDS_H
#define TESSERA_GENERATE_GUARDS_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

/// Hides the code that follows from the inliner's cost analysis, so that the
/// function is inlined where Clang would inline it.
void emitInlineCostGate(CodeGenContext &F);

/// Checks that inlining has not changed the rounding of the original loops,
/// through a constant operand of a math function or a caller's fused
/// multiply-add. `Slot` is 32 bits of scratch space in the caller's stack
/// frame.
void emitInliningGuards(CodeGenContext &F, llvm::AllocaInst *Slot);

/// `llvm.is.constant` is resolved before the link, which may inline again.
RejectReason getLinkTimeFoldingReason();

/// Checks that no floating-point exception traps. A kernel evaluates both arms
/// of a condition, and would trap in a different iteration than the source.
void emitFloatTrapGuard(CodeGenContext &F);
void requireMaskedExceptions(BlockBuilder &F);
void requireRoundingToNearest(BlockBuilder &F);

/// Whether the x86 function that this code ends up in fuses a multiply-add.
llvm::Value *probeFusion(BlockBuilder &F, llvm::AllocaInst *Slot);
bool mayMultiplyAndAdd(const llvm::Instruction &I);

} // namespace tessera

#endif
