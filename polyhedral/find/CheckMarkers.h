// Bounds checks, assertions and overflow checks are exits from their loops.
// While nests are planned, each is a call that marks its condition instead.
#ifndef TESSERA_FIND_CHECKMARKERS_H
#define TESSERA_FIND_CHECKMARKERS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/ValueHandle.h"

namespace tessera {

/// Whether control that reaches `Block` throws or ends the program, and runs
/// no loop on the way.
bool isFailureBlock(const llvm::BasicBlock &Block);

inline constexpr llvm::StringLiteral MarkerAttribute = "tessera.check";

/// Whether `I` is a marker. Its first operand is true if the check passes.
bool isCheckMarker(const llvm::Instruction &I);

class CheckMarkers {
public:
  CheckMarkers() = default;
  CheckMarkers(const CheckMarkers &) = delete;
  CheckMarkers &operator=(const CheckMarkers &) = delete;
  ~CheckMarkers();

  /// Replaces the checks in the loops of `F` with markers, except in nests with
  /// one of `Excluded`. Returns whether there were any. Their failure blocks
  /// become unreachable, and must not be deleted.
  bool replaceBranches(llvm::Function &F, const llvm::LoopInfo &LI,
                       llvm::ArrayRef<llvm::Loop *> Excluded);
  /// Turns the markers, and any clones of them, back into branches.
  void restoreBranches();

private:
  struct Check {
    llvm::BranchInst *Branch = nullptr;
    /// A new block on the edge to the failure. It starts with a copy of each of
    /// `LiveValues`, which the marker has as further operands.
    llvm::BasicBlock *Landing = nullptr;
    llvm::SmallVector<llvm::WeakTrackingVH> LiveValues;
    llvm::SmallVector<llvm::Instruction *> Copies;
    /// The source's branch weights, for the pass and then the failure.
    llvm::MDNode *Weights = nullptr;
  };

  void keepDirectivesReachable(llvm::Function &F, const llvm::LoopInfo &LI);
  void copyLiveValues(llvm::Function &F);
  void replaceBranch(unsigned Index);

  std::vector<Check> Checks;
  llvm::Function *Marker = nullptr;
};

} // namespace tessera

#endif
