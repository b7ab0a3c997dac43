#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/find/Region.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace tessera {

/// A marker's condition and its index in `Checks` precede the live values.
static constexpr unsigned FixedOperandCount = 2;
static constexpr size_t MaxFailureBlocks = 64;

bool isFailureBlock(const BasicBlock &Block) {
  // A block that maps to false is on the current path.
  SmallDenseMap<const BasicBlock *, bool, 8> Visited;
  auto Fails = [&](this auto &Self, const BasicBlock *From) -> bool {
    if (auto [Entry, IsNew] = Visited.try_emplace(From, false); !IsNew)
      return Entry->second;
    if (Visited.size() > MaxFailureBlocks ||
        !isa<BranchInst, SwitchInst, InvokeInst, UnreachableInst>(
            From->getTerminator()))
      return false;
    for (const BasicBlock *To : successors(From))
      if (!To->isEHPad() && !Self(To))
        return false;
    return Visited[From] = true;
  };
  return Fails(&Block);
}

bool isCheckMarker(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->hasFnAttr(MarkerAttribute);
}

/// Whether `Branch` is the test of a loop that only failure blocks follow, as
/// when the program calls `exit` after it.
static bool isLoopTest(const BranchInst &Branch, const Loop &L) {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  return Branch.getParent() == L.getHeader() && L.isOutermost() &&
         all_of(make_second_range(Exits),
                [](const BasicBlock *To) { return isFailureBlock(*To); });
}

CheckMarkers::~CheckMarkers() {
  if (Marker)
    Marker->eraseFromParent();
}

/// Gives each landing block its own copy of the values that are used after it.
/// A nest then has no live-out value for the sake of a failure.
void CheckMarkers::copyLiveValues(Function &F) {
  SetVector<BasicBlock *> Reachable;
  for (const Check &C : Checks)
    Reachable.insert(C.Landing);
  for (size_t Index = 0; Index < Reachable.size(); ++Index)
    Reachable.insert_range(successors(Reachable[Index]));
  MapVector<Instruction *, SmallVector<Use *>> Uses;
  for (BasicBlock *Block : Reachable)
    for (Instruction &I : *Block)
      for (Use &U : I.operands())
        if (auto *Definition = dyn_cast<Instruction>(U.get());
            Definition && !isa<AllocaInst>(Definition) &&
            !Definition->getParent()->isEntryBlock() &&
            (Definition->getParent() != Block || isa<PHINode>(I)))
          Uses[Definition].push_back(&U);

  DominatorTree DT(F);
  for (const auto &[Definition, DefinitionUses] : Uses) {
    SSAUpdater Updater;
    Updater.Initialize(Definition->getType(), "");
    SmallVector<Check *> Copying;
    for (Check &C : Checks)
      if (DT.dominates(Definition, C.Landing)) {
        Copying.push_back(&C);
        C.Copies.push_back(new FreezeInst(
            PoisonValue::get(Definition->getType()), "", C.Landing->begin()));
        Updater.AddAvailableValue(C.Landing, C.Copies.back());
      }
    if (Copying.empty())
      continue;
    Updater.AddAvailableValue(Definition->getParent(), Definition);
    for (Use *U : DefinitionUses)
      Updater.RewriteUse(*U);
    // A check may itself follow the handler of another.
    for (Check *C : Copying)
      C->LiveValues.push_back(
          Updater.GetValueAtEndOfBlock(C->Branch->getParent()));
  }
}

void CheckMarkers::replaceBranch(unsigned Index) {
  Check &C = Checks[Index];
  IRBuilder<> B(C.Branch);
  Value *Passes = C.Branch->getCondition();
  if (C.Branch->getSuccessor(0) == C.Landing) {
    C.Branch->swapSuccessors();
    auto *Compare = dyn_cast<ICmpInst>(Passes);
    Passes = Compare
                 ? B.CreateICmp(Compare->getInversePredicate(),
                                Compare->getOperand(0), Compare->getOperand(1))
                 : B.CreateNot(Passes);
  }
  C.Weights = C.Branch->getMetadata(LLVMContext::MD_prof);
  SmallVector<Value *> Operands{Passes, B.getInt32(Index)};
  append_range(Operands, C.LiveValues);
  B.CreateCall(Marker, Operands);
  BasicBlock *Next = C.Branch->getSuccessor(0);
  B.CreateBr(Next)->copyMetadata(*C.Branch, LLVMContext::MD_loop);
  C.Branch->eraseFromParent();
  MergeBlockIntoPredecessor(Next);
}

/// Drops the checks that lead to a handler with a directive.
void CheckMarkers::keepDirectivesReachable(Function &F, const LoopInfo &LI) {
  if (Checks.empty() || !F.hasPersonalityFn() || !hasDirectives(F))
    return;
  df_iterator_default_set<const BasicBlock *> Reachable;
  for (const Check &C : Checks)
    Reachable.insert(C.Landing);
  for_each(depth_first_ext(&std::as_const(F).getEntryBlock(), Reachable),
           std::identity());
  erase_if(Checks, [&](const Check &C) {
    return any_of(depth_first(C.Landing), [&](const BasicBlock *Block) {
      return !Reachable.contains(Block) && LI.isLoopHeader(Block) &&
             !getDirectives(*LI.getLoopFor(Block)).empty();
    });
  });
}

bool CheckMarkers::replaceBranches(Function &F, const LoopInfo &LI,
                                   ArrayRef<Loop *> Excluded) {
  // A token has no copy.
  if (F.hasPersonalityFn() &&
      isScopedEHPersonality(classifyEHPersonality(F.getPersonalityFn())))
    return false;
  for (BasicBlock &Block : F) {
    const Loop *L = LI.getLoopFor(&Block);
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (!L || !Branch || Branch->isUnconditional() ||
        any_of(Excluded, [&](const Loop *Inner) {
          return L->getOutermostLoop()->contains(Inner);
        }))
      continue;
    for (BasicBlock *Failure : successors(Branch))
      if (!LI.getLoopFor(Failure) && isFailureBlock(*Failure) &&
          !isLoopTest(*Branch, *L)) {
        Checks.push_back({Branch, Failure});
        break;
      }
  }
  keepDirectivesReachable(F, LI);
  if (Checks.empty())
    return false;
  for (Check &C : Checks) {
    BasicBlock *Failure = std::exchange(
        C.Landing, BasicBlock::Create(F.getContext(), "", &F, C.Landing));
    BranchInst::Create(Failure, C.Landing)
        ->setDebugLoc(C.Branch->getDebugLoc());
    Failure->replacePhiUsesWith(C.Branch->getParent(), C.Landing);
    C.Branch->replaceSuccessorWith(Failure, C.Landing);
  }
  copyLiveValues(F);

  IRBuilder<> B(F.getContext());
  Marker = Function::Create(
      FunctionType::get(B.getVoidTy(), {B.getInt1Ty(), B.getInt32Ty()}, true),
      GlobalValue::ExternalLinkage, F.getName() + ".check", F.getParent());
  Marker->addFnAttr(MarkerAttribute);
  Marker->setOnlyAccessesInaccessibleMemory();
  Marker->setDoesNotThrow();
  for (unsigned Index = 0; Index < Checks.size(); ++Index)
    replaceBranch(Index);
  return true;
}

void CheckMarkers::restoreBranches() {
  if (!Marker)
    return;
  for (Check &C : Checks)
    for (Instruction *&Copy : C.Copies) {
      PHINode *Phi =
          PHINode::Create(Copy->getType(), 1, "", C.Landing->begin());
      Copy->replaceAllUsesWith(Phi);
      std::exchange(Copy, Phi)->eraseFromParent();
    }
  for (User *U : to_vector(Marker->users())) {
    auto *Call = cast<CallInst>(U);
    const Check &C =
        Checks[cast<ConstantInt>(Call->getArgOperand(1))->getZExtValue()];
    BasicBlock *Block = Call->getParent();
    BasicBlock *Next = Block->splitBasicBlock(Call);
    Block->getTerminator()->eraseFromParent();
    IRBuilder<> B(Block);
    B.SetCurrentDebugLocation(Call->getDebugLoc());
    B.CreateCondBr(Call->getArgOperand(0), Next, C.Landing, C.Weights);
    for (auto [Phi, Live] :
         zip(C.Copies, drop_begin(Call->args(), FixedOperandCount)))
      cast<PHINode>(Phi)->addIncoming(Live, Block);
    Call->eraseFromParent();
  }
}

} // namespace tessera
