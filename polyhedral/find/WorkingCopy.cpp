#include "polyhedral/find/WorkingCopy.h"
#include "polyhedral/directives/Directive.h"
#include "polyhedral/find/CommonLoads.h"
#include "polyhedral/find/ConstantAllocas.h"
#include "polyhedral/find/GlobalCounters.h"
#include "polyhedral/find/Inlining.h"
#include "polyhedral/find/LocalPromotion.h"
#include "polyhedral/find/Region.h"
#include "polyhedral/find/SanitizerChecks.h"
#include "polyhedral/find/Scalarize.h"
#include "polyhedral/find/SwappedFields.h"
#include "polyhedral/find/UnfoldPointerSelects.h"
#include "polyhedral/support/Calls.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LowerSwitch.h"

using namespace llvm;

namespace tessera {

/// Clones `F` under a distinct name. A name collision would advance the counter
/// that LLVM uses to name later string constants. Debuggers show this name in
/// the kernels' names.
static Function *cloneWithDistinctName(Function &F) {
  Function *Copy =
      Function::Create(F.getFunctionType(), F.getLinkage(), F.getAddressSpace(),
                       F.getName() + ".nest", F.getParent());
  ValueToValueMapTy Map;
  for (auto [From, To] : zip(F.args(), Copy->args())) {
    To.setName(From.getName());
    Map[&From] = &To;
  }
  SmallVector<ReturnInst *> Returns;
  const DISubprogram *Scope = F.getSubprogram();
  if (Scope && Scope->getUnit()->getEmissionKind() != DICompileUnit::NoDebug) {
    CloneFunctionInto(Copy, &F, Map, CloneFunctionChangeType::LocalChangesOnly,
                      Returns);
    return Copy;
  }
  // Copying locations takes most of the time, and only variables require it.
  CloneFunctionAttributesInto(Copy, &F, Map, /*ModuleLevelChanges=*/false);
  Copy->copyMetadata(&F, /*Offset=*/0);
  CloneFunctionBodyInto(*Copy, F, Map, RF_NoModuleLevelChanges, Returns);
  return Copy;
}

/// The addresses of the blocks of `F` whose addresses are taken, in order.
static SmallVector<Constant *> getBlockAddresses(Function &F) {
  SmallVector<Constant *> Addresses;
  for (BasicBlock &Block : F)
    if (Block.hasAddressTaken())
      Addresses.push_back(BlockAddress::get(&Block));
  return Addresses;
}

/// The constant tables that hold addresses of the blocks of `F`.
static SmallVector<GlobalVariable *> findLabelTables(Function &F) {
  SetVector<Constant *> Users(from_range, getBlockAddresses(F));
  SmallVector<GlobalVariable *> Tables;
  for (size_t Index = 0; Index < Users.size(); ++Index)
    if (auto *Table = dyn_cast<GlobalVariable>(Users[Index])) {
      if (Table->isConstant())
        Tables.push_back(Table);
    } else {
      for (User *U : Users[Index]->users())
        if (isa<Constant>(U))
          Users.insert(cast<Constant>(U));
    }
  return Tables;
}

/// Rewrites squares as multiplications. Clang does too, but only after the
/// nests have been planned.
static void expandSquares(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isSquare(I)) {
      I.replaceAllUsesWith(
          IRBuilder<>(&I).CreateFMulFMF(I.getOperand(0), I.getOperand(0), &I));
      I.eraseFromParent();
    }
}

/// The loops of each nest that has an `unchecked` directive.
static SmallVector<Loop *> collectUncheckedLoops(const LoopInfo &LI,
                                                 bool AllUnchecked) {
  SmallVector<Loop *> Loops;
  for (Loop *L : LI.getLoopsInPreorder())
    if (!is_contained(Loops, L) &&
        any_of(getDirectives(*L), [&](const Directive &D) {
          return D.Kind != DirectiveKind::Keep && (AllUnchecked || D.Unchecked);
        }))
      append_range(Loops, L->getLoopsInPreorder());
  return Loops;
}

WorkingCopy::WorkingCopy(Function &Original, CandidateFilter &Filter,
                         bool AllUnchecked, FunctionAnalysisManager &FAM)
    : Original(Original), Filter(Filter), FAM(FAM),
      Copy(cloneWithDistinctName(Original)) {
  Copy->removeFnAttr(Attribute::OptimizeNone);
  Constant *Addresses =
      ConstantStruct::getAnon(Copy->getContext(), getBlockAddresses(*Copy));
  BlockAddresses = std::make_unique<GlobalVariable>(
      Addresses->getType(), /*isConstant=*/true, GlobalValue::PrivateLinkage,
      Addresses);
  // Folding a load from one of these would make the copy jump into the
  // original.
  SmallVector<GlobalVariable *> LabelTables = findLabelTables(Original);
  for (GlobalVariable *Table : LabelTables)
    Table->setConstant(false);
  // Scalar replacement turns calls through local function objects into direct
  // ones, hence the second round.
  for (int Round = 0; Round < 2; ++Round) {
    bool Inlined = false;
    for (unsigned Depth = 0; Depth < MaxCallDepth / 2 && inlineCalls(); ++Depth)
      Inlined = true;
    if (Inlined || !Round)
      simplify();
  }
  auto SimplifyIfChanged = [&](bool Changed) {
    if (Changed) {
      FAM.invalidate(*Copy, PreservedAnalyses::none());
      simplify();
    }
  };
  auto GetUncheckedLoops = [&] {
    return collectUncheckedLoops(FAM.getResult<LoopAnalysis>(*Copy),
                                 AllUnchecked);
  };
  if (!Original.hasOptNone())
    expandSquares(*Copy);
  SimplifyIfChanged(stripInductionChecks(
      GetUncheckedLoops(), FAM.getResult<DominatorTreeAnalysis>(*Copy)));
  SimplifyIfChanged(separateCheckedArithmetic(*Copy));
  SimplifyIfChanged(hoistConstantAllocas(*Copy, FAM));
  SimplifyIfChanged(localizeGlobalCounters(*Copy, FAM));
  SimplifyIfChanged(unrollListSearches(*Copy, FAM));
  SimplifyIfChanged(scalarizeFloatPairs(*Copy, FAM));
  SimplifyIfChanged(
      unfoldPointerSelects(*Copy, FAM.getResult<LoopAnalysis>(*Copy)));
  SimplifyIfChanged(
      hoistCommonLoads(*Copy, FAM.getResult<LoopAnalysis>(*Copy)));
  SimplifyIfChanged(localizeSwappedFields(*Copy, FAM));
  if (rejoinFailedChecks(GetUncheckedLoops())) {
    EliminateUnreachableBlocks(*Copy);
    FAM.invalidate(*Copy, PreservedAnalyses::none());
    FAM.invalidate(*Copy, LoopSimplifyPass().run(*Copy, FAM));
  }
  if (Checks.replaceBranches(*Copy, FAM.getResult<LoopAnalysis>(*Copy),
                             GetUncheckedLoops())) {
    FAM.invalidate(*Copy, PreservedAnalyses::none());
    FAM.invalidate(*Copy, LoopSimplifyPass().run(*Copy, FAM));
  }
  const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(*Copy);
  ComplexSplitter.splitCalls(*Copy, Loops);
  RotatedPointers.convertToTables(Loops);
  for (GlobalVariable *Table : LabelTables)
    Table->setConstant(true);
}

WorkingCopy::~WorkingCopy() {
  BlockAddresses.reset();
  FAM.clear(*Copy, Copy->getName());
  Copy->eraseFromParent();
}

void WorkingCopy::simplify() {
  // Not InstCombine, which would obscure subscripts and drop no-wrap flags.
  FunctionPassManager Passes;
  for (int Round = 0; Round < 2; ++Round) {
    Passes.addPass(PromoteLocalsPass());
    Passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
    Passes.addPass(InstSimplifyPass());
    Passes.addPass(SimplifyCFGPass());
  }
  Passes.addPass(LowerSwitchPass());
  Passes.addPass(LoopSimplifyPass());
  FAM.invalidate(*Copy, Passes.run(*Copy, FAM));
}

/// The maximum loop depth of a callee to inline at `Call`. A callee's nests are
/// planned in the callee, unless `EnclosingLoop` adds reuse. Rotating buffers
/// indicate a time loop, whose sweeps may have three dimensions.
static unsigned getMaxInlinedLoopDepth(const CallBase &Call,
                                       const Loop &EnclosingLoop) {
  bool Alternates = any_of(*Call.getParent(), [&](const Instruction &I) {
    const auto *Other = dyn_cast<CallBase>(&I);
    return Other && Other != &Call &&
           Other->getCalledOperand() == Call.getCalledOperand();
  });
  return Alternates || rotatesPointers(EnclosingLoop) ? 3 : 2;
}

/// Counts `L` and the loops around it, except those short enough to be the
/// point loops of a register tile. A micro-kernel has only its reduction left.
static unsigned countLongLoops(const Loop &L, FunctionAnalysisManager &FAM) {
  constexpr unsigned MaxPointCount = 64;
  ScalarEvolution &SE =
      FAM.getResult<ScalarEvolutionAnalysis>(*L.getHeader()->getParent());
  unsigned LoopCount = 0;
  for (const Loop *Current = &L; Current; Current = Current->getParentLoop()) {
    // The header runs once more than the body.
    unsigned HeaderCount = SE.getSmallConstantTripCount(Current);
    LoopCount += !HeaderCount || HeaderCount > MaxPointCount + 1;
  }
  return LoopCount;
}

bool WorkingCopy::inlineCalls() {
  const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(*Copy);
  const TargetTransformInfo &Target = FAM.getResult<TargetIRAnalysis>(*Copy);
  // Inlining into a loop that cannot be planned does not benefit the callee's
  // loops.
  SmallPtrSet<const Loop *, 8> RejectedLoops;
  if (!hasDirectives(*Copy))
    for (const Loop *L : Loops.getLoopsInPreorder())
      if (Filter.findRejectReason(*L))
        RejectedLoops.insert(L);
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(*Copy)) {
    auto *Call = dyn_cast<CallBase>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    // At -O0 every function is noinline.
    if (!Callee || !isSmallCallee(*Callee) || Callee == &Original ||
        (Call->isNoInline() && !Original.hasOptNone()) ||
        hasDirectives(*Callee) || !Target.areInlineCompatible(Copy, Callee) ||
        !AttributeFuncs::areInlineCompatible(*Copy, *Callee) ||
        !isInlineViable(*Callee).isSuccess())
      continue;
    const Loop *EnclosingLoop = Loops.getLoopFor(Call->getParent());
    if (!EnclosingLoop && isFailureBlock(*Call->getParent()))
      continue;
    bool IsInNest = EnclosingLoop && !RejectedLoops.contains(EnclosingLoop);
    // The order of an unchecked directive must hold at -O0 too.
    if (!Original.hasOptNone() && !isSafeToInline(*Call, Original, IsInNest))
      continue;
    unsigned MaxLoopDepth =
        IsInNest ? getMaxInlinedLoopDepth(*Call, *EnclosingLoop) : 0;
    if (any_of(FAM.getResult<LoopAnalysis>(*Callee).getLoopsInPreorder(),
               [&](const Loop *L) {
                 return L->getLoopDepth() > MaxLoopDepth &&
                        (!IsInNest || countLongLoops(*L, FAM) != 1);
               }))
      continue;
    InlineBudget -= Callee->getInstructionCount();
    if (InlineBudget >= 0)
      Calls.push_back(Call);
  }
  for (CallBase *Call : Calls) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info, /*MergeAttributes=*/true);
  }
  if (!Calls.empty())
    FAM.invalidate(*Copy, PreservedAnalyses::none());
  return !Calls.empty();
}

void WorkingCopy::commit() {
  RotatedPointers.restorePointers();
  Checks.restoreBranches();
  FAM.clear(Original, Original.getName());
  FAM.clear(*Copy, Copy->getName());
  for (auto [Index, Address] : enumerate(getBlockAddresses(Original)))
    Address->replaceAllUsesWith(
        BlockAddresses->getInitializer()->getAggregateElement(Index));
  for (BasicBlock &Block : Original)
    Block.dropAllReferences();
  Original.erase(Original.begin(), Original.end());
  Original.splice(Original.end(), Copy);
  for (auto [From, To] : zip(Copy->args(), Original.args()))
    From.replaceAllUsesWith(&To);

  bool Unoptimized = Original.hasOptNone();
  Original.setAttributes(Copy->getAttributes());
  if (Unoptimized)
    Original.addFnAttr(Attribute::OptimizeNone);
  if (Copy->hasPersonalityFn())
    Original.setPersonalityFn(Copy->getPersonalityFn());
  Original.setSubprogram(Copy->getSubprogram());
  Copy->setSubprogram(nullptr);
}

} // namespace tessera
