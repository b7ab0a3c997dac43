#include "polyhedral/find/GlobalCounters.h"
#include "polyhedral/support/Aliasing.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace tessera {

/// Whether `U` is a simple load or store of the whole of `G`.
static bool isDirectAccess(const User *U, const GlobalVariable &G) {
  const auto *I = dyn_cast<Instruction>(U);
  return I && getLoadStorePointerOperand(I) == &G && !I->isVolatile() &&
         !I->isAtomic() && getLoadStoreType(I) == G.getValueType();
}

/// The global integers that a loop of `Nest` accesses in its header and stores
/// in its latch.
static SetVector<GlobalVariable *> collectGlobalCounters(const Loop &Nest) {
  SetVector<GlobalVariable *> Counters;
  for (const Loop *L : Nest.getLoopsInPreorder())
    for (Instruction &I : *L->getHeader())
      if (auto *G =
              dyn_cast_or_null<GlobalVariable>(getLoadStorePointerOperand(&I));
          G && G->getValueType()->isIntegerTy() &&
          !G->hasExternalWeakLinkage() && L->getLoopLatch() &&
          any_of(*L->getLoopLatch(), [&](const Instruction &Step) {
            return isa<StoreInst>(Step) && isDirectAccess(&Step, *G);
          }))
        Counters.insert(G);
  return Counters;
}

/// Whether `Nest` accesses `G` only directly, and never through an alias.
static bool isPromotable(const GlobalVariable &G, const Loop &Nest,
                         AAResults &Aliases) {
  auto IsDirectAccess = [&](const User *U) { return isDirectAccess(U, G); };
  bool HasNoAlias = G.hasLocalLinkage() && all_of(G.users(), IsDirectAccess);
  SmallVector<const Instruction *> DirectAccesses;
  SmallVector<const Instruction *> OtherAccesses;
  for (const BasicBlock *Block : Nest.blocks())
    for (const Instruction &I : *Block)
      if (I.mayReadOrWriteMemory() || I.mayHaveSideEffects())
        (IsDirectAccess(&I) ? DirectAccesses : OtherAccesses).push_back(&I);
  MemoryLocation Location = MemoryLocation::get(DirectAccesses.front());
  for (const Instruction *I : DirectAccesses)
    Location.AATags = Location.AATags.merge(I->getAAMetadata());
  return all_of(OtherAccesses, [&](const Instruction *I) {
    if (isHint(*I) || isPure(*I) || getErrnoValue(*I))
      return true;
    return isa<LoadInst, StoreInst, MemIntrinsic>(I) && !I->isAtomic() &&
           !I->isVolatile() &&
           (HasNoAlias || isNoModRef(getLoopModRefInfo(Aliases, *I, Location)));
  });
}

namespace {
/// The store that gives a variable its value after the nest.
struct WriteBack {
  StoreInst *Store;
  Value *IsChanged;
};
} // namespace

static WriteBack localizeCounter(GlobalVariable &G, const Loop &Nest) {
  Type *Integer = G.getValueType();
  BasicBlock &Entry = Nest.getHeader()->getParent()->getEntryBlock();
  AllocaInst *Local = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Integer);
  G.replaceUsesWithIf(Local, [&](Use &U) {
    return isDirectAccess(U.getUser(), G) &&
           Nest.contains(cast<Instruction>(U.getUser()));
  });
  IRBuilder<> B(Nest.getLoopPreheader()->getTerminator());
  Value *Before =
      B.CreateFreeze(B.CreateAlignedLoad(Integer, &G, G.getAlign()));
  B.CreateStore(Before, Local);
  B.SetInsertPoint(Nest.getExitBlock()->getFirstInsertionPt());
  Value *After = B.CreateLoad(Integer, Local);
  Value *IsChanged = B.CreateICmpNE(After, Before);
  return {B.CreateAlignedStore(After, &G, G.getAlign()), IsChanged};
}

bool localizeGlobalCounters(Function &F, FunctionAnalysisManager &FAM) {
  SmallVector<WriteBack> WriteBacks;
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (L->isLoopSimplifyForm() && L->getExitBlock() &&
        !L->getExitBlock()->isEHPad())
      for (GlobalVariable *G : collectGlobalCounters(*L))
        if (isPromotable(*G, *L, FAM.getResult<AAManager>(F)))
          WriteBacks.push_back(localizeCounter(*G, *L));
  // The nest may never have stored to an unchanged counter, so the write-back
  // is conditional. New blocks invalidate the analyses, so they are created
  // last.
  for (auto [Store, IsChanged] : WriteBacks)
    Store->moveBefore(
        SplitBlockAndInsertIfThen(IsChanged, Store, /*Unreachable=*/false)
            ->getIterator());
  return !WriteBacks.empty();
}

} // namespace tessera
