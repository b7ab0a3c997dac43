#include "polyhedral/find/ConstantAllocas.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera {

/// A fixed local takes stack space even in calls that skip its loop.
static constexpr uint64_t MaxHoistedBytes = 4096;

static bool callsIntrinsic(const Value &V, Intrinsic::ID Id) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  return Call && Call->getIntrinsicID() == Id;
}

/// Returns the allocas that may execute after `Start`, before the stack is
/// restored to `Save`.
static SmallVector<AllocaInst *> collectAllocasAfter(Instruction &Start,
                                                     const Instruction &Save) {
  SmallSetVector<Instruction *, 16> Entries;
  Entries.insert(Start.getNextNode());
  SmallSetVector<AllocaInst *, 4> Allocas;
  for (size_t Index = 0; Index < Entries.size(); ++Index)
    for (Instruction *I = Entries[Index];
         I && !is_contained(I->operand_values(), &Save); I = I->getNextNode())
      if (auto *Local = dyn_cast<AllocaInst>(I))
        Allocas.insert(Local);
      else if (I->isTerminator())
        for (BasicBlock *Successor : successors(I))
          Entries.insert(&Successor->front());
  return Allocas.takeVector();
}

/// Hoists the allocas in the scope that `Save` opens, if each executes at most
/// once in it and all fit in `FreeBytes`.
static bool hoistScope(Instruction &Save, const DominatorTree &DT,
                       uint64_t &FreeBytes) {
  if (!all_of(Save.users(), [](const User *U) {
        return callsIntrinsic(*U, Intrinsic::stackrestore);
      }))
    return false;
  SmallVector<AllocaInst *> Allocas = collectAllocasAfter(Save, Save);
  uint64_t Bytes = 0;
  for (AllocaInst *Local : Allocas) {
    std::optional<TypeSize> Size =
        Local->getAllocationSize(Save.getDataLayout());
    if (!Size || Size->isScalable() || *Size > FreeBytes - Bytes ||
        !DT.dominates(&Save, Local) ||
        is_contained(collectAllocasAfter(*Local, Save), Local))
      return false;
    Bytes += *Size;
  }
  FreeBytes -= Bytes;
  for (AllocaInst *Local : Allocas) {
    IRBuilder<>(Local).CreateLifetimeStart(Local);
    for (User *Restore : Save.users())
      IRBuilder<>(cast<Instruction>(Restore)).CreateLifetimeEnd(Local);
    Local->moveBefore(Save.getFunction()->getEntryBlock().begin());
  }
  for (User *Restore : make_early_inc_range(Save.users()))
    cast<Instruction>(Restore)->eraseFromParent();
  Save.eraseFromParent();
  return true;
}

bool hoistConstantAllocas(Function &F, FunctionAnalysisManager &FAM) {
  const LoopInfo &LI = FAM.getResult<LoopAnalysis>(F);
  SmallVector<Instruction *> Saves;
  for (Instruction &I : instructions(F))
    if (callsIntrinsic(I, Intrinsic::stacksave) && LI.getLoopFor(I.getParent()))
      Saves.push_back(&I);
  uint64_t FreeBytes = MaxHoistedBytes;
  bool Changed = false;
  for (Instruction *Save : Saves)
    Changed |=
        hoistScope(*Save, FAM.getResult<DominatorTreeAnalysis>(F), FreeBytes);
  return Changed;
}

} // namespace tessera
