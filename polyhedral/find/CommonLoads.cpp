#include "polyhedral/find/CommonLoads.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tessera {

/// Bounds the search in each arm.
static constexpr size_t MaxInstructions = 64;

/// The instructions of `Arm` before its first side effect.
static SmallVector<Instruction *> collectPrefix(BasicBlock &Arm) {
  SmallVector<Instruction *> Prefix;
  for (Instruction &I : Arm) {
    if (I.mayHaveSideEffects() || Prefix.size() == MaxInstructions)
      break;
    if (isa<LoadInst, GetElementPtrInst, CastInst, BinaryOperator>(I))
      Prefix.push_back(&I);
  }
  return Prefix;
}

/// The pointer loads in `Prefix`, and their operands. Hoisting a common
/// non-pointer value would only couple the statements of the two arms.
static SmallVector<Instruction *>
filterPointerLoads(SmallVector<Instruction *> Prefix) {
  SmallPtrSet<const Value *, 16> Needed;
  for (Instruction *I : reverse(Prefix))
    if (Needed.contains(I) ||
        (isa<LoadInst>(I) && I->getType()->isPointerTy())) {
      Needed.insert(I);
      Needed.insert_range(I->operand_values());
    }
  erase_if(Prefix, [&](const Instruction *I) { return !Needed.contains(I); });
  return Prefix;
}

static bool hoistFromArms(BranchInst &Branch) {
  BasicBlock *Then = Branch.getSuccessor(0);
  BasicBlock *Else = Branch.getSuccessor(1);
  if (!Then->getSinglePredecessor() || !Else->getSinglePredecessor())
    return false;
  SmallVector<Instruction *> ElsePrefix = collectPrefix(*Else);
  bool Moved = false;
  for (Instruction *I : filterPointerLoads(collectPrefix(*Then))) {
    // Operands that both arms can use dominate the branch.
    auto *Duplicate = find_if(ElsePrefix, [&](const Instruction *Other) {
      return I->isIdenticalTo(Other);
    });
    if (Duplicate == ElsePrefix.end())
      continue;
    I->moveBefore(Branch.getIterator());
    combineMetadataForCSE(I, *Duplicate, /*DoesKMove=*/true);
    (*Duplicate)->replaceAllUsesWith(I);
    (*Duplicate)->eraseFromParent();
    ElsePrefix.erase(Duplicate);
    Moved = true;
  }
  return Moved;
}

bool hoistCommonLoads(Function &F, const LoopInfo &LI) {
  bool Moved = false;
  // Inner branches first, so that a load can be hoisted out of several.
  for (BasicBlock *Block : post_order(&F))
    if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
        Branch && Branch->isConditional() && LI.getLoopDepth(Block) > 1 &&
        !LI.getLoopFor(Block)->isLoopExiting(Block))
      Moved |= hoistFromArms(*Branch);
  return Moved;
}

} // namespace tessera
