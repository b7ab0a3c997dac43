#include "polyhedral/find/Scalarize.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace tessera {

static constexpr unsigned MaxListLength = 8;

/// Whether `L` has no side effects and selects a pointer into a local array.
static bool searchesLocalArray(const Loop &L) {
  if (!L.isInnermost() || L.isOutermost() || !L.isLoopSimplifyForm() ||
      any_of(L.blocks(), [](const BasicBlock *Block) {
        return any_of(*Block, std::mem_fn(&Instruction::mayHaveSideEffects));
      }))
    return false;
  return any_of(L.getHeader()->phis(), [&](const PHINode &Phi) {
    return Phi.getType()->isPointerTy() &&
           isa<SelectInst>(Phi.getIncomingValueForBlock(L.getLoopLatch())) &&
           isa<AllocaInst>(getUnderlyingObject(
               Phi.getIncomingValueForBlock(L.getLoopPreheader())));
  });
}

bool unrollListSearches(Function &F, FunctionAnalysisManager &FAM) {
  LoopInfo &LI = FAM.getResult<LoopAnalysis>(F);
  bool Changed = false;
  for (Loop *L : LI.getLoopsInPreorder()) {
    if (!searchesLocalArray(*L))
      continue;
    auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
    auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
    UnrollLoopOptions Options{};
    Options.Count = SE.getSmallConstantTripCount(L);
    if (!Options.Count || Options.Count > MaxListLength)
      continue;
    formLCSSA(*L, DT, &LI, &SE);
    UnrollLoop(L, Options, &LI, &SE, &DT, &FAM.getResult<AssumptionAnalysis>(F),
               &FAM.getResult<TargetIRAnalysis>(F), /*ORE=*/nullptr,
               /*PreserveLCSSA=*/false);
    Changed = true;
  }
  return Changed;
}

bool scalarizeFloatPairs(Function &F, FunctionAnalysisManager &FAM) {
  Type *Pair = FixedVectorType::get(Type::getFloatTy(F.getContext()), 2);
  bool Found = false;
  for (Instruction &I : instructions(F)) {
    Type *T = isa<StoreInst>(I) ? getLoadStoreType(&I) : I.getType();
    if (T->isVectorTy() && T != Pair)
      return false;
    Found |= T == Pair;
  }
  if (Found)
    ScalarizerPass(
        {.ScalarizeVariableInsertExtract = false, .ScalarizeLoadStore = true})
        .run(F, FAM);
  return Found;
}

} // namespace tessera
