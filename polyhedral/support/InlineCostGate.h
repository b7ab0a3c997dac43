// Hides added code from the inliner, so that a function is inlined where Clang
// would inline it.
#ifndef TESSERA_SUPPORT_INLINECOSTGATE_H
#define TESSERA_SUPPORT_INLINECOSTGATE_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace tessera {

/// Emits a condition that is true in the inline cost analysis, and false at run
/// time. The inliner treats a global's address as constant, but the lowering of
/// `llvm.is.constant` does not.
inline llvm::Value *emitIsInlineCostAnalysis(llvm::IRBuilderBase &B) {
  llvm::Module &M = *B.GetInsertBlock()->getModule();
  constexpr llvm::StringLiteral Name = "tessera.gate";
  llvm::Constant *Gate = M.getOrInsertGlobal(Name, B.getInt8Ty(), [&] {
    return new llvm::GlobalVariable(M, B.getInt8Ty(), /*isConstant=*/true,
                                    llvm::GlobalValue::PrivateLinkage,
                                    B.getInt8(0), Name);
  });
  return B.CreateIntrinsic(llvm::Intrinsic::is_constant, {Gate->getType()},
                           {Gate});
}

} // namespace tessera

#endif
