#include "polyhedral/model/Invariants.h"
#include "polyhedral/support/Calls.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include <map>

using namespace llvm;

namespace tessera {

DenseMap<Value *, Value *>
findInvariants(const Region &R,
               function_ref<bool(const Instruction &)> MayHoist,
               const SmallPtrSetImpl<const Value *> &Assumed) {
  DenseMap<Value *, Value *> Leaders;
  std::map<std::vector<Value *>, SmallVector<Instruction *>> ByOperands;
  for (BasicBlock *Block : R.blocks())
    for (Instruction &I : *Block) {
      if (Assumed.contains(&I)) {
        Leaders[&I] = &I;
        continue;
      }
      const auto *Load = dyn_cast<LoadInst>(&I);
      if (isa<PHINode>(I) || I.getType()->isVoidTy() ||
          !(Load ? Load->isSimple() : isPure(I)))
        continue;
      std::vector<Value *> Operands;
      for (Value *Operand : I.operands())
        Operands.push_back(R.contains(Operand) ? Leaders.lookup(Operand)
                                               : Operand);
      if (is_contained(Operands, nullptr) ||
          ((Load || !isSafeToSpeculativelyExecute(&I)) && !MayHoist(I)))
        continue;

      SmallVector<Instruction *> &SameOperands = ByOperands[Operands];
      auto *Equivalent = find_if(SameOperands, [&](const Instruction *Earlier) {
        return Earlier->isSameOperationAs(&I) &&
               Earlier->hasSameSubclassOptionalData(&I);
      });
      Leaders[&I] = Equivalent == SameOperands.end()
                        ? SameOperands.emplace_back(&I)
                        : *Equivalent;
    }
  return Leaders;
}

SmallPtrSet<const Value *, 16> collectBoundComputations(const Region &R) {
  SmallVector<const Instruction *> Worklist;
  for (Loop *Top : R.getLoops())
    for (Loop *L : Top->getLoopsInPreorder())
      Worklist.push_back(L->getHeader()->getTerminator());
  SmallPtrSet<const Value *, 16> Slice;
  while (!Worklist.empty())
    for (const Value *Operand : Worklist.pop_back_val()->operands())
      if (R.contains(Operand) && Slice.insert(Operand).second)
        Worklist.push_back(cast<Instruction>(Operand));
  return Slice;
}

} // namespace tessera
