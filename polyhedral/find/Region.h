// The part of a function that is modelled as one nest.
#ifndef TESSERA_FIND_REGION_H
#define TESSERA_FIND_REGION_H

#include "polyhedral/directives/Directive.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace tessera {

/// Consecutive sibling loops, with the straight-line code between them.
class Region {
public:
  /// Rejects loops with more than one exit, and branches between the loops.
  Region(llvm::ArrayRef<llvm::Loop *> Loops, llvm::LoopInfo &LI,
         llvm::DominatorTree &DT);

  llvm::ArrayRef<llvm::Loop *> getLoops() const { return Loops; }
  /// In program order: a loop's blocks are contiguous, its header first.
  llvm::ArrayRef<llvm::BasicBlock *> blocks() const {
    return Blocks.getArrayRef();
  }
  /// Whether any of its loops, at any depth, has a directive.
  bool hasDirective() const;
  bool contains(const llvm::Value *V) const;
  llvm::BasicBlock *getEntry() const {
    return Loops.front()->getLoopPreheader();
  }
  llvm::BasicBlock *getExit() const { return Loops.back()->getExitBlock(); }
  llvm::Function &getFunction() const { return *getEntry()->getParent(); }
  llvm::LoopInfo &getLoopInfo() const { return LI; }
  llvm::DominatorTree &getDomTree() const { return DT; }

private:
  void addLoop(llvm::Loop &L);

  llvm::SmallVector<llvm::Loop *> Loops;
  llvm::SetVector<llvm::BasicBlock *> Blocks;
  llvm::LoopInfo &LI;
  llvm::DominatorTree &DT;
};

/// The reject reason for an exit of `L`, at `From`, other than the header's
/// exit condition.
RejectReason getExitRejectReason(const llvm::BasicBlock &From,
                                 const llvm::Loop &L);

/// Empty if the metadata is malformed.
std::vector<Directive> getDirectives(const llvm::Loop &L);

/// The sibling loop after `L`, if only straight-line code lies between them.
llvm::Loop *findNextSibling(const llvm::Loop &L, const llvm::LoopInfo &LI);

} // namespace tessera

#endif
