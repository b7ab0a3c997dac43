// How the values and the control flow of an iteration differ between lanes.
#ifndef TESSERA_SPMD_DIVERGENCE_H
#define TESSERA_SPMD_DIVERGENCE_H

#include "polyhedral/spmd/Iteration.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"

namespace tessera::spmd {

/// The blocks of an iteration, in an order in which lanes can run them
/// together.
class BlockOrder {
public:
  explicit BlockOrder(const Iteration &It);

  /// The blocks directly in `L`, or outside all loops if it is null, and the
  /// headers of its children, in topological order.
  llvm::ArrayRef<llvm::BasicBlock *> getNodes(const Loop *L) const {
    return Nodes.at(L);
  }
  /// Whether `First` may run before `Second`, or is `Second`.
  bool mayPrecede(const llvm::Instruction &First,
                  const llvm::Instruction &Second) const {
    return Positions.at(&First) <= Positions.at(&Second);
  }
  /// The outermost loop around `I`, if any.
  const Loop *getOutermostLoop(const llvm::Instruction &I) const;
  /// The block at which the paths from the branch of `Block` meet again.
  llvm::BasicBlock *getJoin(const llvm::BasicBlock &Block) const;
  /// The blocks between that branch and its join. They include `Block` if the
  /// branch decides whether it runs again.
  llvm::SmallVector<llvm::BasicBlock *>
  collectControlledBlocks(llvm::BasicBlock &Block) const;

  /// In reverse post-order.
  llvm::SmallVector<llvm::Instruction *> Instructions;
  const llvm::LoopInfo &Loops;

private:
  const llvm::PostDominatorTree &PostDominators;
  llvm::DenseMap<const Loop *, llvm::SmallVector<llvm::BasicBlock *>> Nodes;
  /// An outermost loop has one position for all its instructions.
  llvm::DenseMap<const llvm::Instruction *, unsigned> Positions;
};

/// The effects of a set of branches whose arms are both taken.
class DivergentControl {
public:
  /// Returns whether the branch of `Block` is new.
  bool addBranch(llvm::BasicBlock &Block, const BlockOrder &Order);

  bool hasBranch(const llvm::BasicBlock *Block) const {
    return Branches.contains(Block);
  }
  /// Whether some lanes may skip `Block`.
  bool isMasked(const llvm::BasicBlock *Block) const {
    return Masked.contains(Block);
  }
  /// Whether lanes may leave `L` in different iterations.
  bool isDivergent(const Loop *L) const { return Loops.contains(L); }
  /// Whether lanes may reach `Phi` by different edges, or in different
  /// iterations of a loop that they have left.
  bool mergesLanes(const llvm::PHINode &Phi, const BlockOrder &Order) const;

private:
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Branches;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Masked;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Joins;
  llvm::SmallPtrSet<const Loop *, 4> Loops;
};

/// Alias queries whose answers hold between any two iterations.
class AliasOracle {
public:
  explicit AliasOracle(const Iteration &It);
  bool mayAlias(const llvm::Instruction &First,
                const llvm::Instruction &Second);

  /// Accesses with one key get the same answers.
  using Key = std::pair<const llvm::Value *, llvm::MDNode *>;
  static Key getKey(const llvm::Instruction &Access);

private:
  llvm::BatchAAResults Aliases;
  llvm::TypeBasedAAResult &Types;
  llvm::SimpleAAQueryInfo TypeQueries;
};

/// The object that `Access` addresses, or else the phi or select that chooses
/// one.
const llvm::Value *getAccessedObject(const llvm::Instruction &Access);

/// The inequality that `I` requires, if it is a check marker.
const llvm::ICmpInst *getCheckedComparison(const llvm::Instruction &I);

/// A value is *uniform* if all lanes have the same, *strided* if it grows by an
/// invariant step from each iteration to the next, and else *varying*. It is
/// *predictable* if the inspector can compute it for the first iteration,
/// without a side effect and without a trap that the source lacks.
class Divergence {
public:
  explicit Divergence(const Iteration &It);

  /// A 64-bit expression, which is zero for a uniform value and null for a
  /// varying one.
  const llvm::SCEV *getStride(const llvm::Value *V) const;
  bool isVarying(const llvm::Value *V) const { return !getStride(V); }
  bool isUniform(const llvm::Value *V) const {
    return getStride(V) && getStride(V)->isZero();
  }
  bool isUniform(const llvm::SCEV *Expression) const;
  bool isPredictable(const llvm::Value *V) const {
    return !Unpredictable.contains(V);
  }
  bool isPredictable(const llvm::SCEV *Expression) const;
  /// Whether the iteration may store to what `Load` reads, before it.
  bool mayFollowStore(const llvm::Instruction &Load) const {
    return LoadsAfterStores.contains(&Load);
  }
  /// Whether `I` extends a strided integer, which must not wrap around.
  bool needsWrapCheck(const llvm::Instruction &I) const;

  const Iteration &It;
  llvm::ScalarEvolution &SE;
  BlockOrder Order;
  mutable AliasOracle Aliases;
  /// The branches that lanes take differently.
  DivergentControl Lanes;
  /// Those and all others that the inspector cannot predict.
  DivergentControl Inspection;

private:
  void findAddressInputs();
  void classifyLoads();
  void requireInspectableChecks() const;
  const llvm::SCEV *getInvariant(llvm::Value *V) const;
  const llvm::SCEV *
  computeCommonStride(llvm::ArrayRef<llvm::Value *> Values) const;
  const llvm::SCEV *computeLinearStride(llvm::Instruction &I) const;
  const llvm::SCEV *computeStride(llvm::Instruction &I) const;
  bool computePredictability(const llvm::Instruction &I) const;
  bool update(llvm::Instruction &I);

  const llvm::SCEV *Zero;
  /// An instruction is absent until it has been visited.
  llvm::DenseMap<const llvm::Value *, const llvm::SCEV *> Strides;
  llvm::SmallPtrSet<const llvm::Value *, 32> Unpredictable;
  llvm::SmallPtrSet<const llvm::Value *, 32> AddressInputs;
  llvm::SmallPtrSet<const llvm::Value *, 32> LoadsAfterStores;
};

} // namespace tessera::spmd

#endif
