// Canonicalizes the checks of UndefinedBehaviorSanitizer and -ftrapv. The order
// of an `unchecked` directive must hold in every build configuration.
#ifndef TESSERA_FIND_SANITIZERCHECKS_H
#define TESSERA_FIND_SANITIZERCHECKS_H

#include "llvm/Analysis/LoopInfo.h"

namespace tessera {

/// Removes the checks in the exit conditions and increments of `Loops`, which
/// generated code does not execute, and separates the arithmetic from the other
/// checks.
bool stripInductionChecks(llvm::ArrayRef<llvm::Loop *> Loops,
                          const llvm::DominatorTree &DT);

/// Computes the result of each overflow check of `F` with a plain instruction.
bool separateCheckedArithmetic(llvm::Function &F);

/// Makes each aborting check branch back to its continuation, so that it is not
/// a loop exit. Simplification would undo this.
bool rejoinFailedChecks(llvm::ArrayRef<llvm::Loop *> Loops);

} // namespace tessera

#endif
