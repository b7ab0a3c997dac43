#include "polyhedral/find/NestGuard.h"
#include "polyhedral/support/Aliasing.h"
#include "polyhedral/support/Calls.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace tessera {

static bool isSimpleLoad(const Instruction &I) {
  return isa<LoadInst>(I) && cast<LoadInst>(I).isSimple();
}

bool isVersionable(const Loop &L) {
  const BasicBlock *Header = L.getHeader();
  // A versioned loop has no constant trip count.
  return !getBooleanLoopAttribute(&L, "llvm.loop.unroll.full") &&
         L.isLoopSimplifyForm() && L.getExitingBlock() == Header &&
         L.getLoopLatch() != Header &&
         isa<BranchInst>(Header->getTerminator()) &&
         L.getLoopLatch()->getSingleSuccessor() && L.isSafeToClone() &&
         all_of(*Header,
                [](const Instruction &I) {
                  return isSimpleLoad(I) || isPure(I) || isHint(I);
                }) &&
         none_of(L.blocks(), std::mem_fn(&BasicBlock::hasAddressTaken));
}

NestGuard::NestGuard(const Loop &Root, AAResults &Aliases, BasicBlock &Block)
    : B(&Block, InstSimplifyFolder(Block.getDataLayout())), Root(Root),
      Aliases(Aliases) {
  B.SetCurrentDebugLocation(Root.getStartLoc());
  for (const BasicBlock *Next = Root.getHeader(); Next;) {
    for (const Instruction &I : *Next)
      if (!AlwaysExecuted.insert(&I).second ||
          !isGuaranteedToTransferExecutionToSuccessor(&I))
        return;
    Next =
        Next == Root.getHeader()
            ? Next->getTerminator()->getSuccessor(getBodySuccessorIndex(Root))
            : Next->getSingleSuccessor();
  }
}

bool NestGuard::isOverwritten(const LoadInst &Load) const {
  MemoryLocation Location = MemoryLocation::get(&Load);
  return any_of(Root.blocks(), [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) {
      return I.mayWriteToMemory() &&
             isModSet(getLoopModRefInfo(Aliases, I, Location));
    });
  });
}

Value *NestGuard::hoistInstruction(Instruction &I) {
  if (!isSimpleLoad(I) && (isa<PHINode>(I) || !isPure(I)))
    return nullptr;
  SmallVector<Value *, 4> Operands;
  for (Value *Operand : I.operands())
    if (!Operands.emplace_back(hoist(Operand)))
      return nullptr;
  if (isSimpleLoad(I) && isOverwritten(cast<LoadInst>(I)))
    return nullptr;

  Instruction *Copy = B.Insert(I.clone());
  for (auto [Index, Operand] : enumerate(Operands))
    Copy->setOperand(Index, Operand);
  Copy->dropUBImplyingAttrsAndMetadata();
  if (!AlwaysExecuted.contains(&I) && !isSafeToSpeculativelyExecute(Copy)) {
    Copy->eraseFromParent();
    return nullptr;
  }
  Instruction &First =
      *find_if(*Copy->getParent(), [&](const Instruction &Earlier) {
        return Earlier.isIdenticalTo(Copy);
      });
  if (&First != Copy)
    Copy->eraseFromParent();
  return &First;
}

void NestGuard::hoistRepeatedLoads() {
  // CSE has merged equal addresses, but not loads with a store between them.
  for (auto [First, Copy] : to_vector(Hoisted))
    if (Copy && isa<LoadInst>(First))
      for (BasicBlock *Block : Root.blocks())
        for (Instruction &I : *Block)
          if (I.isIdenticalTo(First) && !isOverwritten(cast<LoadInst>(I)))
            Hoisted[&I] = Copy;
}

Value *NestGuard::hoist(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Root.contains(I))
    return V;
  if (!Hoisted.contains(I)) {
    Value *Copy = hoistInstruction(*I);
    Hoisted[I] = Copy;
  }
  return Hoisted[I];
}

void NestGuard::requireInRange(Value *V, int64_t Low, int64_t High) {
  V = extendTo64(V);
  require(B.CreateICmpSGE(V, B.getInt64(Low)));
  require(B.CreateICmpSLE(V, B.getInt64(High)));
}

Value *NestGuard::emitCondition() {
  Value *All = B.getTrue();
  // A condition may be poison where another one is false.
  for (Value *Condition : Conditions)
    All = B.CreateAnd(All, isa<ConstantInt>(Condition)
                               ? Condition
                               : B.CreateFreeze(Condition));
  return All;
}

Value *NestGuard::emitExactQuotient(Value *Dividend, Value *Divisor) {
  Divisor = B.CreateFreeze(Divisor);
  Value *IsPositive =
      B.CreateICmpSGT(Divisor, Constant::getNullValue(Divisor->getType()));
  Divisor = B.CreateSelect(IsPositive, Divisor,
                           ConstantInt::get(Divisor->getType(), 1));
  require(IsPositive);
  require(B.CreateIsNull(B.CreateURem(Dividend, Divisor)));
  return B.CreateUDiv(Dividend, Divisor);
}

} // namespace tessera
