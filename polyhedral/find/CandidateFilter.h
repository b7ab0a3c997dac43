// A cheap filter that keeps -fpolly from adding compile time to ordinary code.
#ifndef TESSERA_FIND_CANDIDATEFILTER_H
#define TESSERA_FIND_CANDIDATEFILTER_H

#include "polyhedral/support/RejectReason.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PassManager.h"

namespace tessera {

/// The maximum call depth that a working copy inlines.
constexpr unsigned MaxCallDepth = 24;

/// The size of the largest function that a working copy inlines.
constexpr unsigned MaxCalleeInstructions = 300;

/// Whether `F` may be inlined, and has at most `MaxInstructions`.
bool isSmallCallee(const llvm::Function &F,
                   unsigned MaxInstructions = MaxCalleeInstructions);

/// Whether the flags and attributes of `F` let the compiler introduce vectors.
bool mayUseVectorRegisters(const llvm::Function &F);

/// Whether `L` loads at an offset that is data of an iteration of its parent
/// loop. The model of the whole nest has no such offsets, but that of `L` does.
bool hasDataOffset(const llvm::Loop &L);

/// Filters loops before inlining and simplification. Callees must not change
/// during its lifetime.
class CandidateFilter {
public:
  /// A function with more than `MaxInstructions` is opaque.
  explicit CandidateFilter(llvm::FunctionAnalysisManager &FAM,
                           unsigned MaxInstructions = MaxCalleeInstructions)
      : FAM(FAM), MaxInstructions(MaxInstructions) {}

  /// The loops of `F` that contain another loop, possibly in a callee.
  llvm::SmallVector<const llvm::Loop *> collectNests(llvm::Function &F);
  /// The reason that rules out every automatic plan for `L`, if one is already
  /// known.
  std::optional<RejectReason> findRejectReason(const llvm::Loop &L);
  /// The reject reason for a loop exit in `Nest` that would remain in a working
  /// copy.
  std::optional<RejectReason> findUnsupportedExit(const llvm::Loop &Nest);

private:
  bool callsLoop(const llvm::Instruction &I, unsigned Depth);
  bool isOpaque(const llvm::Instruction &I);
  bool reachesOpaqueCall(const llvm::Function &F);

  llvm::FunctionAnalysisManager &FAM;
  unsigned MaxInstructions;
  llvm::DenseMap<const llvm::Function *, bool> ReachesOpaqueCall;
  unsigned CallDepth = 0;
};

} // namespace tessera

#endif
