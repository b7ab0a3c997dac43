#include "polyhedral/find/LocalPromotion.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;

namespace tessera {

PreservedAnalyses PromoteLocalsPass::run(Function &F,
                                         FunctionAnalysisManager &FAM) {
  bool HasStores = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    const auto *Start = dyn_cast<LifetimeIntrinsic>(&I);
    auto *Local = Start && Start->getIntrinsicID() == Intrinsic::lifetime_start
                      ? dyn_cast<AllocaInst>(I.getOperand(0))
                      : nullptr;
    if (!Local || Local->isArrayAllocation() || I.getParent()->isEntryBlock())
      continue;
    Type *Stored = Local->getAllocatedType();
    if (!Stored->isIntOrPtrTy() && !Stored->isFloatingPointTy())
      continue;
    IRBuilder<>(I.getNextNode())
        .CreateAlignedStore(UndefValue::get(Stored), Local, Local->getAlign());
    HasStores = true;
  }
  PreservedAnalyses Preserved = SROAPass(SROAOptions::ModifyCFG).run(F, FAM);
  if (!HasStores)
    return Preserved;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<StoreInst>(I) && !I.isVolatile() &&
        isa<UndefValue>(I.getOperand(0)) &&
        isa<AllocaInst>(getUnderlyingObject(I.getOperand(1))))
      I.eraseFromParent();
  return PreservedAnalyses::none();
}

} // namespace tessera
