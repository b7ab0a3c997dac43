// Static alias queries whose answers hold across the iterations of a loop.
#ifndef TESSERA_SUPPORT_ALIASING_H
#define TESSERA_SUPPORT_ALIASING_H

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"

namespace tessera {

/// How any execution of `I` may access `Location`, whose address must be
/// loop-invariant.
inline llvm::ModRefInfo getLoopModRefInfo(llvm::AAResults &Aliases,
                                          const llvm::Instruction &I,
                                          llvm::MemoryLocation Location) {
  // The scopes of an inlined function's `restrict` parameters hold for one
  // call.
  Location.AATags.Scope = Location.AATags.NoAlias = nullptr;
  return Aliases.getModRefInfo(&I, Location);
}

/// Whether `Object` is loaded from a `static` pointer. If a kernel gets that
/// pointer, LLVM loses its alias information for the whole file.
inline bool isBehindStaticPointer(const llvm::Value &Object) {
  const auto *Load = llvm::dyn_cast<llvm::LoadInst>(&Object);
  const auto *Variable =
      Load ? llvm::dyn_cast<llvm::GlobalVariable>(Load->getPointerOperand())
           : nullptr;
  return Variable && Variable->hasLocalLinkage();
}

} // namespace tessera

#endif
