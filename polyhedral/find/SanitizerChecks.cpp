#include "polyhedral/find/SanitizerChecks.h"
#include "polyhedral/support/Calls.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

/// The index of the successor that reports the failure, if `Block` ends in a
/// check.
static std::optional<unsigned> getFailureSuccessor(const BasicBlock &Block) {
  const auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (Branch && Branch->isConditional())
    for (unsigned Index : {0, 1})
      if (findCheckFailureBlock(Branch->getSuccessor(Index)))
        return Index;
  return std::nullopt;
}

/// Whether `Checked` increments an induction variable that the exiting block
/// `Test` uses.
static bool isInductionIncrement(const WithOverflowInst &Checked, const Loop &L,
                                 const BasicBlock &Test) {
  const auto *Phi = dyn_cast<PHINode>(Checked.getLHS());
  return Phi && Phi->getParent() == L.getHeader() && L.getLoopLatch() &&
         match(Phi->getIncomingValueForBlock(L.getLoopLatch()),
               m_ExtractValue<0>(m_Specific(&Checked))) &&
         Phi->isUsedInBasicBlock(&Test);
}

static void separateResult(WithOverflowInst &Checked, bool IsNoWrap,
                           bool DropsCheck) {
  auto *Plain =
      BinaryOperator::Create(Checked.getBinaryOp(), Checked.getLHS(),
                             Checked.getRHS(), "", Checked.getIterator());
  Plain->setHasNoSignedWrap(IsNoWrap);
  Plain->setDebugLoc(Checked.getDebugLoc());
  for (User *U : Checked.users())
    if (match(U, m_ExtractValue<0>(m_Value())))
      U->replaceAllUsesWith(Plain);
    else if (DropsCheck && isa<ExtractValueInst>(U))
      U->replaceAllUsesWith(ConstantInt::getFalse(U->getType()));
}

/// The first exiting block of `L` that is not a sanitizer check.
static BasicBlock *findExitTest(const Loop &L) {
  const auto *Found = find_if(L.blocks(), [&](const BasicBlock *Block) {
    return L.isLoopExiting(Block) && !getFailureSuccessor(*Block);
  });
  return Found == L.blocks().end() ? nullptr : *Found;
}

bool stripInductionChecks(ArrayRef<Loop *> Loops, const DominatorTree &DT) {
  bool Changed = false;
  // Inner loops first, while their increments can still be recognized.
  for (const Loop *L : reverse(Loops)) {
    const BasicBlock *Test = findExitTest(*L);
    for (BasicBlock *Block : L->blocks()) {
      std::optional<unsigned> FailureIndex = getFailureSuccessor(*Block);
      if (!FailureIndex || !Test)
        continue;
      for (Instruction &I : *Block)
        if (auto *Checked = dyn_cast<WithOverflowInst>(&I);
            Checked && I.hasMetadata(LLVMContext::MD_nosanitize))
          separateResult(*Checked, Checked->isSigned(),
                         isInductionIncrement(*Checked, *L, *Test));
      if (DT.dominates(Block, Test))
        cast<BranchInst>(Block->getTerminator())
            ->setCondition(
                ConstantInt::getBool(Block->getContext(), *FailureIndex));
      Changed = true;
    }
  }
  return Changed;
}

bool separateCheckedArithmetic(Function &F) {
  bool Changed = false;
  for (Instruction &I : instructions(F))
    if (auto *Checked = dyn_cast<WithOverflowInst>(&I)) {
      // A handler that returns, or the program itself, may use the wrapped
      // result.
      separateResult(*Checked, /*IsNoWrap=*/false, /*DropsCheck=*/false);
      Changed = true;
    }
  return Changed;
}

bool rejoinFailedChecks(ArrayRef<Loop *> Loops) {
  bool Changed = false;
  for (const Loop *L : Loops)
    for (BasicBlock *Block : L->blocks()) {
      std::optional<unsigned> FailureIndex = getFailureSuccessor(*Block);
      Instruction *Branch = Block->getTerminator();
      BasicBlock *Handler =
          FailureIndex
              ? findCheckFailureBlock(Branch->getSuccessor(*FailureIndex))
              : nullptr;
      if (!Handler || !isa<UnreachableInst>(Handler->getTerminator()))
        continue;
      // Checks share their trap blocks, so clone the handler.
      ValueToValueMapTy Map;
      BasicBlock *HandlerCopy =
          CloneBasicBlock(Handler, Map, "", Block->getParent());
      remapInstructionsInBlocks(HandlerCopy, Map);
      BasicBlock *Next = Branch->getSuccessor(1 - *FailureIndex);
      ReplaceInstWithInst(HandlerCopy->getTerminator(),
                          BranchInst::Create(Next));
      for (PHINode &Phi : Next->phis())
        Phi.addIncoming(Phi.getIncomingValueForBlock(Block), HandlerCopy);
      Branch->setSuccessor(*FailureIndex, HandlerCopy);
      Changed = true;
    }
  return Changed;
}

} // namespace tessera
