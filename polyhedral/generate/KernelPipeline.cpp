#include "polyhedral/generate/KernelPipeline.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/PassInstrumentation.h"

using namespace llvm;

namespace tessera {

/// The scanner has already specialized and simplified the loops. Most of these
/// passes would spend their time on the scalar evolution of nested bounds.
static constexpr StringLiteral SkippedLoopPasses[] = {
    "IndVarSimplifyPass",     "LoopDeletionPass",     "LoopFullUnrollPass",
    "LoopIdiomRecognizePass", "LoopInstSimplifyPass", "LoopSimplifyCFGPass",
    "SimpleLoopUnswitchPass"};
static constexpr StringLiteral SkippedFunctionPasses[] = {
    "LoopLoadEliminationPass", "SLPVectorizerPass"};

/// A small loop is cheap to analyse, and its short rows gain from unswitching.
static bool isSmallLoop(const Loop &L) {
  constexpr size_t MaxInstructions = 200;
  size_t InstructionCount = 0;
  return all_of(L.blocks(), [&](const BasicBlock *Block) {
    InstructionCount += Block->size();
    return InstructionCount <= MaxInstructions;
  });
}

namespace {

class PassFilter {
public:
  bool operator()(StringRef Pass, Any Unit) {
    if (const auto *L = any_cast<const Loop *>(&Unit))
      return !is_contained(SkippedLoopPasses, Pass) ||
             !getBooleanLoopAttribute(*L, ScheduledMarker) || isSmallLoop(**L);
    const auto *F = any_cast<const Function *>(&Unit);
    return !F || !(*F)->hasFnAttribute(ScheduledMarker) ||
           shouldRunOnKernel(Pass, **F);
  }

private:
  /// The pipeline has InstCombine eight times. A kernel gets the first, and the
  /// one after GVN.
  bool shouldRunOnKernel(StringRef Pass, const Function &Kernel) {
    if (Pass == "InstCombinePass")
      return CombinedKernels.insert(&Kernel).second;
    if (Pass == "GVNPass")
      CombinedKernels.erase(&Kernel);
    return !is_contained(SkippedFunctionPasses, Pass);
  }

  SmallPtrSet<const Function *, 8> CombinedKernels;
};

} // namespace

void skipPassesOnKernels(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerShouldRunOptionalPassCallback(PassFilter());
}

} // namespace tessera
