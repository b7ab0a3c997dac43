// Emits the control flow of an iteration. Blocks run in topological order, each
// behind a flag that tells whether control has reached it. Both arms of a
// divergent branch are reached. Values that cross blocks live in variables,
// and LLVM later folds the flags of the uniform branches away.
#ifndef TESSERA_SPMD_LINEARIZER_H
#define TESSERA_SPMD_LINEARIZER_H

#include "polyhedral/generate/VectorInstructions.h"
#include "polyhedral/spmd/Divergence.h"

namespace tessera::spmd {

class Linearizer {
public:
  Linearizer(const Linearizer &) = delete;
  Linearizer &operator=(const Linearizer &) = delete;

  /// Emits the whole iteration at the insertion point.
  void run();
  void setValue(const llvm::Value *Source, llvm::Value *Emitted);
  llvm::Value *getValue(const llvm::Value *Source);
  /// Computes `Expression` from the current values. A pointer gives a 64-bit
  /// integer.
  llvm::Value *evaluate(const llvm::SCEV *Expression);

protected:
  /// `MaskType` has all bits set in an active lane. Without it, a divergent
  /// loop runs once.
  Linearizer(BlockBuilder &F, const Divergence &Shapes,
             const DivergentControl &Control, llvm::Type *MaskType = nullptr)
      : F(F), B(F.B), Shapes(Shapes), Control(Control), MaskType(MaskType) {}
  virtual ~Linearizer() = default;

  BlockBuilder &F;
  llvm::IRBuilder<> &B;
  const Divergence &Shapes;
  /// The active lanes of the current block. Null if all are.
  llvm::Value *Mask = nullptr;
  /// Whether LLVM should neither unroll nor vectorize the emitted loops.
  bool IsFinal = true;

private:
  /// The type that represents `V`, or null if it is not emitted.
  virtual llvm::Type *getEmittedType(const llvm::Value &V) const = 0;
  /// Called for phis and terminators too, which it must not emit.
  virtual void emitInstruction(llvm::Instruction &I) = 0;
  /// `Source` as a value of type `T`.
  virtual llvm::Value *getValueAs(const llvm::Value *Source,
                                  llvm::Type * /*T*/) {
    return getValue(Source);
  }
  /// Whether to go straight to the loop's exit, or to the branch's join.
  virtual bool skipsLoop(const Loop & /*L*/) const { return false; }
  virtual bool skipsBranch(const llvm::BranchInst & /*Branch*/) const {
    return false;
  }
  /// Called at the start of each iteration of a divergent loop.
  virtual void emitDivergentIteration(const Loop & /*L*/) {}

  struct BlockState {
    llvm::AllocaInst *IsReached = nullptr;
    llvm::AllocaInst *Mask = nullptr;
  };

  llvm::AllocaInst *
  getVariable(llvm::DenseMap<const llvm::Value *, llvm::AllocaInst *> &Table,
              const llvm::Value *Source, llvm::Type *T);
  void resetBlock(const llvm::BasicBlock &Block);
  void emitNodes(const Loop *L);
  void emitIfReached(const llvm::BasicBlock &Block, bool NeedsActiveLane,
                     llvm::function_ref<void()> Body);
  void emitLoop(const Loop &L);
  void emitBlock(llvm::BasicBlock &Block);
  void emitEdge(const llvm::BasicBlock *From, const llvm::BasicBlock &To,
                llvm::Value *EdgeMask);
  llvm::Value *toPredicate(llvm::Value *Lanes);
  llvm::Value *loadMask(const llvm::BasicBlock &Block);
  bool needsActiveLane(const llvm::BasicBlock &Block) const;

  const DivergentControl &Control;
  llvm::Type *MaskType;
  llvm::DenseMap<const llvm::BasicBlock *, BlockState> States;
  llvm::DenseMap<const llvm::Value *, llvm::AllocaInst *> Variables;
  /// What the edges into a block have assigned to its phis.
  llvm::DenseMap<const llvm::Value *, llvm::AllocaInst *> Incoming;
  /// For each divergent loop that has started, the mask of its iteration.
  llvm::DenseMap<const llvm::BasicBlock *, llvm::Value *> HeaderMasks;
  /// The number of times that each loop has repeated, by its header.
  llvm::DenseMap<const llvm::Value *, llvm::AllocaInst *> Counters;
};

} // namespace tessera::spmd

#endif
