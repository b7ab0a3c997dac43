// A loop whose iterations can be counted before it starts.
#ifndef TESSERA_SPMD_COUNTEDLOOP_H
#define TESSERA_SPMD_COUNTEDLOOP_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"

namespace tessera::spmd {

using llvm::Loop;

/// A kernel runs at most this many iterations, which keeps its address
/// arithmetic from overflowing. The original loop runs the rest.
constexpr int64_t MaxIterationCount = int64_t{1} << 30;

struct Induction {
  llvm::PHINode *Phi = nullptr;
  /// In 64 bits, and in bytes for a pointer. Null if it is only loop-invariant.
  llvm::ConstantInt *ConstantStep = nullptr;
};

class CountedLoop {
public:
  /// Throws a RejectReason unless the only exit of `L` is in its header, and
  /// compares an induction variable with a bound.
  CountedLoop(Loop &L, llvm::ScalarEvolution &SE);

  /// Emits a lower bound of the trip count, in 64 bits. It is exact unless the
  /// counter wraps around, provided that no iteration overwrites what the
  /// header loads.
  llvm::Value *emitTripCount(llvm::IRBuilderBase &B) const;

  Loop &L;
  llvm::SmallVector<Induction, 2> Inductions;
  /// The other phis of the header.
  llvm::SmallVector<llvm::PHINode *, 2> Carried;
  /// The loop continues while `Counter` has the relation `Predicate` to
  /// `Bound`.
  llvm::Value *Counter = nullptr;
  llvm::Value *Bound = nullptr;

private:
  void matchExitTest(llvm::ScalarEvolution &SE);

  llvm::CmpInst::Predicate Predicate = llvm::CmpInst::ICMP_NE;
  int64_t CounterStep = 0;
};

/// The 64-bit step of `V` in `L`, or null if it has no invariant one.
const llvm::SCEV *findStep(llvm::Value *V, const Loop &L,
                           llvm::ScalarEvolution &SE);

/// `Start` after `Count` steps of `Step`. Both are 64-bit integers, and `Count`
/// may be a vector.
llvm::Value *emitAdvanced(llvm::IRBuilderBase &B, llvm::Value *Start,
                          llvm::Value *Count, llvm::Value *Step);

} // namespace tessera::spmd

#endif
