// The run-time test that selects a rewritten clone of a nest.
#ifndef TESSERA_FIND_NESTGUARD_H
#define TESSERA_FIND_NESTGUARD_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"

namespace tessera {

/// Whether `L` is in simplified form, exits only from a header without side
/// effects, and may be cloned.
bool isVersionable(const llvm::Loop &L);

/// The index of the header's successor that is inside `L`.
inline unsigned getBodySuccessorIndex(const llvm::Loop &L) {
  return !L.contains(L.getHeader()->getTerminator()->getSuccessor(0));
}

/// Fills one block, which must execute only if `Root` has an iteration.
class NestGuard {
public:
  NestGuard(const llvm::Loop &Root, llvm::AAResults &Aliases,
            llvm::BasicBlock &Block);

  /// Returns the value of `V` before the nest. Returns null if `V` varies in
  /// the nest, or may trap where the source does not evaluate it.
  llvm::Value *hoist(llvm::Value *V);
  /// Gives each load of a location that the guard has loaded the guard's value.
  /// Otherwise the model would take one size for two.
  void hoistRepeatedLoads();
  /// Maps each instruction that `hoist` has seen to its result.
  const auto &getHoisted() const { return Hoisted; }

  void require(llvm::Value *Condition) { Conditions.push_back(Condition); }
  /// Requires `Low <= V <= High`, as signed integers.
  void requireInRange(llvm::Value *V, int64_t Low, int64_t High);
  /// The conjunction of the required conditions.
  llvm::Value *emitCondition();

  llvm::Value *extendTo64(llvm::Value *V) {
    return B.CreateSExt(V, B.getInt64Ty());
  }
  /// Requires that `Divisor` is positive and divides `Dividend`, and returns
  /// the quotient. It cannot trap.
  llvm::Value *emitExactQuotient(llvm::Value *Dividend, llvm::Value *Divisor);

  llvm::IRBuilder<llvm::InstSimplifyFolder> B;
  /// A failed match truncates this to its earlier size.
  llvm::SmallVector<llvm::Value *> Conditions;

private:
  llvm::Value *hoistInstruction(llvm::Instruction &I);
  bool isOverwritten(const llvm::LoadInst &Load) const;

  const llvm::Loop &Root;
  llvm::AAResults &Aliases;
  /// The instructions that every first iteration of `Root` executes.
  llvm::SmallPtrSet<const llvm::Instruction *, 32> AlwaysExecuted;
  llvm::MapVector<llvm::Instruction *, llvm::Value *> Hoisted;
};

} // namespace tessera

#endif
