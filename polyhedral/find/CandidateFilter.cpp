#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/find/Region.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tessera {

bool isSmallCallee(const Function &F, unsigned MaxInstructions) {
  return !F.isDeclaration() && !F.isInterposable() &&
         !F.isPresplitCoroutine() && !F.hasFnAttribute(Attribute::StrictFP) &&
         hasNItemsOrLess(instructions(F), MaxInstructions);
}

bool mayUseVectorRegisters(const Function &F) {
  return !F.hasFnAttribute(Attribute::NoImplicitFloat) &&
         none_of(
             split(F.getFnAttribute("target-features").getValueAsString(), ','),
             [](StringRef Feature) {
               return is_contained({"-sse2", "-neon", "+soft-float"}, Feature);
             });
}

bool CandidateFilter::callsLoop(const Instruction &I, unsigned Depth) {
  const auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || Call->isNoInline() || !isSmallCallee(*Callee))
    return false;
  return (Callee->size() > 1 &&
          !FAM.getResult<LoopAnalysis>(*Callee).empty()) ||
         (Depth && any_of(instructions(*Callee), [&](const Instruction &Inner) {
            return callsLoop(Inner, Depth - 1);
          }));
}

static bool anyInstructionIn(const Loop &L,
                             function_ref<bool(const Instruction &)> Test) {
  return any_of(L.blocks(),
                [&](const BasicBlock *Block) { return any_of(*Block, Test); });
}

/// The instructions of `Scope` that compute the address of `Load`, up to phis.
static SmallSetVector<const Instruction *, 16>
collectAddressInputs(const LoadInst &Load, const Loop &Scope) {
  SmallSetVector<const Instruction *, 16> Inputs;
  Inputs.insert(&Load);
  for (size_t Index = 0; Index < Inputs.size(); ++Index)
    for (const Value *Operand : Inputs[Index]->operands())
      if (const auto *I = dyn_cast<Instruction>(Operand);
          I && Scope.contains(I) && !isa<PHINode>(Inputs[Index]))
        Inputs.insert(I);
  return Inputs;
}

bool hasDataOffset(const Loop &L) {
  const Loop *Parent = L.getParentLoop();
  auto IsOffset = [&](const Instruction *I) {
    if (!isa<LoadInst>(I) || !I->getType()->isIntegerTy())
      return false;
    bool HasPhi = false;
    for (const Instruction *Input :
         collectAddressInputs(cast<LoadInst>(*I), *Parent)) {
      HasPhi |= isa<PHINode>(Input);
      if (isa<PHINode>(Input) && L.contains(Input))
        return false;
    }
    return HasPhi;
  };
  return Parent && anyInstructionIn(L, [&](const Instruction &I) {
           const auto *Load = dyn_cast<LoadInst>(&I);
           return Load && !IsOffset(Load) &&
                  any_of(collectAddressInputs(*Load, *Parent), IsOffset);
         });
}

SmallVector<const Loop *> CandidateFilter::collectNests(Function &F) {
  // Coverage instrumentation adds its own functions.
  if (F.size() == 1 || F.isPresplitCoroutine() ||
      F.getName().starts_with("__llvm_"))
    return {};
  SmallVector<const Loop *> Nests;
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (!L->isInnermost() || anyInstructionIn(*L, [&](const Instruction &I) {
          return callsLoop(I, 1);
        }))
      Nests.push_back(L);
  return Nests;
}

/// Ignores failed assertions and exceptions, which inlining may eliminate.
bool CandidateFilter::reachesOpaqueCall(const Function &F) {
  if (CallDepth == MaxCallDepth)
    return true;
  SaveAndRestore DepthGuard(CallDepth, CallDepth + 1);
  // A recursive call finds this entry, and inlining cannot eliminate recursion.
  if (auto [Known, IsNew] = ReachesOpaqueCall.try_emplace(&F, true); !IsNew)
    return Known->second;
  SmallSetVector<const BasicBlock *, 16> Blocks;
  Blocks.insert(&F.getEntryBlock());
  for (size_t Index = 0; Index < Blocks.size(); ++Index) {
    const BasicBlock *Block = Blocks[Index];
    if (Block->isEHPad() || isFailureBlock(*Block))
      continue;
    if (any_of(*Block, [&](const Instruction &I) { return isOpaque(I); }))
      return true;
    Blocks.insert_range(successors(Block));
  }
  return ReachesOpaqueCall[&F] = false;
}

/// Whether `I` is, or leads to, a direct call that the model cannot describe.
bool CandidateFilter::isOpaque(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || Callee->isIntrinsic() || isCheckMarker(I))
    return false;
  if (Call->isNoInline() || !isSmallCallee(*Callee, MaxInstructions))
    return !isPure(I) && !isHint(I) && !isMathCall(I);
  // A constant argument may make all but the callee's entry block dead.
  return reachesOpaqueCall(*Callee) &&
         (none_of(Call->args(), IsaPred<ConstantData>) ||
          any_of(Callee->getEntryBlock(), [&](const Instruction &First) {
            const auto *Inner = dyn_cast<CallBase>(&First);
            return Inner && Inner->getCalledFunction() &&
                   Inner->getCalledFunction()->isDeclaration() &&
                   isOpaque(First);
          }));
}

/// Exempts the methods of a local object, which inlining its constructor
/// devirtualizes.
static bool hasUnknownCallee(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->isIndirectCall() &&
         (Call->arg_empty() ||
          !Call->getArgOperand(0)->getType()->isPointerTy() ||
          !isa<AllocaInst>(getUnderlyingObject(Call->getArgOperand(0))));
}

std::optional<RejectReason> CandidateFilter::findRejectReason(const Loop &L) {
  const Function &F = *L.getHeader()->getParent();
  if (F.hasOptSize())
    return RejectReason{"the function is optimized for size",
                        "use -O2, or a directive"};
  if (!mayUseVectorRegisters(F))
    return RejectReason{"the function may not use vector registers",
                        "compile without -mno-implicit-float, -mno-sse2 and "
                        "-mgeneral-regs-only"};
  if (std::optional<RejectReason> Reason = findInstrumentation(L.getBlocks()))
    return Reason;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      if (isOpaque(I) || hasUnknownCallee(I))
        return getCallRejectReason(cast<CallBase>(I));
  return std::nullopt;
}

/// Whether inlining or constant folding may fold a branch of `Nest`.
static bool mayFoldBranch(const Loop &Nest) {
  SmallSetVector<const Value *, 32> Inputs;
  for (const BasicBlock *Block : Nest.blocks()) {
    const Instruction *Branch = Block->getTerminator();
    if (!isa<BranchInst, SwitchInst>(Branch) || Branch->getNumSuccessors() < 2)
      continue;
    if (isa<Constant>(Branch->getOperand(0)))
      return true;
    Inputs.insert(Branch->getOperand(0));
  }
  for (size_t Index = 0; Index < Inputs.size(); ++Index) {
    const auto *I = dyn_cast<Instruction>(Inputs[Index]);
    if (const auto *Load = dyn_cast_or_null<LoadInst>(I)) {
      if (isa<AllocaInst>(
              Load->getPointerOperand()->stripInBoundsConstantOffsets()))
        return true;
    } else if (I) {
      const auto *Call = dyn_cast<CallBase>(I);
      const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (Call && (!Callee || isSmallCallee(*Callee)))
        return true;
      Inputs.insert_range(I->operand_values());
    }
  }
  return false;
}

/// Excludes variables, including global counters, which may still be promoted
/// to registers.
static bool storesElement(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  return Store && !isa<GlobalVariable>(Store->getPointerOperand()) &&
         !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()));
}

/// Whether a store or an inner loop of `L` dominates the end of `Block`.
static bool isDominatedByStoreOrLoop(const BasicBlock &Block, const Loop &L,
                                     const LoopInfo &LI,
                                     const DominatorTree &DT) {
  for (const DomTreeNode *Node = DT[&Block]; L.contains(Node->getBlock());
       Node = Node->getIDom())
    if (LI.getLoopFor(Node->getBlock()) != &L ||
        any_of(*Node->getBlock(), storesElement))
      return true;
  return false;
}

std::optional<RejectReason>
CandidateFilter::findUnsupportedExit(const Loop &Nest) {
  Function &F = *Nest.getHeader()->getParent();
  const LoopInfo &LI = FAM.getResult<LoopAnalysis>(F);
  const DominatorTree &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  for (const Loop *L : Nest.getLoopsInPreorder()) {
    SmallVector<Loop::Edge> Exits;
    L->getExitEdges(Exits);
    // An exit through a scope cleanup has no source line to report.
    for (auto [From, To] : Exits)
      if (From->getTerminator()->getDebugLoc() && !To->isEHPad() &&
          !isFailureBlock(*To) && isDominatedByStoreOrLoop(*From, *L, LI, DT))
        return mayFoldBranch(Nest)
                   ? std::nullopt
                   : std::optional(getExitRejectReason(*From, *L));
  }
  return std::nullopt;
}

} // namespace tessera
