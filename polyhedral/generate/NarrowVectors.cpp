#include "polyhedral/generate/NarrowVectors.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

static constexpr unsigned MinRegisterBits = 128;

/// Whether `I` may raise an exception, and has operands of only one type.
static bool mayRaise(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::sqrt,
                         Intrinsic::minnum, Intrinsic::maxnum},
                        Call->getIntrinsicID());
  return isa<BinaryOperator, FCmpInst, FPToSIInst, FPToUIInst>(I) &&
         I.getOperand(0)->getType()->isFPOrFPVectorTy();
}

/// Returns whether `I` was replaced.
static bool padOperation(Instruction &I) {
  auto *Vector = mayRaise(I)
                     ? dyn_cast<FixedVectorType>(I.getOperand(0)->getType())
                     : nullptr;
  if (!Vector || Vector->getElementType()->is16bitFPTy())
    return false;
  unsigned Width = Vector->getNumElements();
  SmallVector<int> Padding = createSequentialMask(0, Width, 0);
  Padding.resize(std::max(std::bit_ceil(Width),
                          MinRegisterBits / Vector->getScalarSizeInBits()));
  if (Padding.size() == Width)
    return false;
  IRBuilder<> B(&I);
  // Without fences, instruction selection would drop the padding again.
  auto Fence = [&](Value *V) {
    return V->getType()->isFPOrFPVectorTy()
               ? B.CreateArithmeticFence(V, V->getType())
               : V;
  };
  Instruction *Padded = I.clone();
  Padded->mutateType(
      FixedVectorType::get(I.getType()->getScalarType(), Padding.size()));
  for (Use &Operand : Padded->operands())
    if (Operand->getType() == Vector)
      Operand = Fence(B.CreateShuffleVector(Operand, Padding));
  if (auto *Call = dyn_cast<CallInst>(Padded))
    Call->setCalledFunction(Intrinsic::getOrInsertDeclaration(
        I.getModule(), cast<IntrinsicInst>(I).getIntrinsicID(),
        Padded->getType()));
  I.replaceAllUsesWith(B.CreateShuffleVector(
      Fence(B.Insert(Padded)), createSequentialMask(0, Width, 0)));
  I.eraseFromParent();
  return true;
}

PreservedAnalyses PadNarrowVectorsPass::run(Module &M,
                                            ModuleAnalysisManager &) {
  bool Changed = false;
  for (Function &F : M)
    if (F.hasFnAttribute(KernelAttribute))
      for (Instruction &I : make_early_inc_range(instructions(F)))
        Changed |= padOperation(I);
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace tessera
