// Emits one group of iterations: its vector part, and then its tail. In a last
// group that is not full, the spare lanes repeat the last iteration. They then
// need no mask, and compute nothing that the source does not.
#ifndef TESSERA_SPMD_GROUP_H
#define TESSERA_SPMD_GROUP_H

#include "polyhedral/spmd/Inspector.h"
#include "polyhedral/spmd/Linearizer.h"

namespace tessera::spmd {

/// The state that the parts of a group share.
struct Group {
  BlockBuilder &F;
  const Plan &P;
  VectorInstructions &Vectors;
  const std::vector<Bounds> &Arrays;
  /// Those of the group's first iteration.
  llvm::SmallVector<llvm::Value *> Arguments;
  /// The number of distinct iterations, in 64 bits.
  llvm::Value *LaneCount = nullptr;
  llvm::Value *IsFull = nullptr;
  /// The iteration of each lane, from the group's first, in 32 bits.
  llvm::Value *LaneIndices = nullptr;
  /// For each array with a buffer, what to add to an address times the width
  /// to get that of its copies.
  std::vector<llvm::Value *> BufferOrigins;
  /// The lanes that divergent loops may still waste.
  llvm::AllocaInst *Credit = nullptr;
  /// Whether the tail has overwritten what the vector part loads.
  llvm::AllocaInst *HasConflict = nullptr;

  llvm::Type *getVectorType(llvm::Type *Element) const {
    return llvm::FixedVectorType::get(Element, P.Cost.Width);
  }
  /// The address of the first lane's copy of what `Access` finds at `Offset`,
  /// which is a 64-bit address or offset in a row, or a vector of them.
  llvm::Value *emitBufferAddress(const llvm::Instruction &Access,
                                 llvm::Value *Offset) const;
  /// What stands for the address of the local variable `Local`.
  llvm::Value *getLocalAddress(const llvm::Instruction &Local) const;
  /// A vector with the address of each lane, given the first.
  llvm::Value *emitLaneAddresses(llvm::Value *First, llvm::Value *Stride) const;
};

class VectorPart : public Linearizer {
public:
  explicit VectorPart(const Group &G);
  ~VectorPart() override = default;

  llvm::Value *getVector(const llvm::Value *Source);
  /// For the tail, the value of `Source` in one lane.
  llvm::Value *getLane(const llvm::Value *Source, llvm::Value *Lane);
  /// For a search, whether any lane changes a carried value.
  llvm::Value *emitChangesCarried();

private:
  /// A vector for a varying value, and else the scalar of the first lane.
  llvm::Type *getEmittedType(const llvm::Value &V) const override;
  void emitInstruction(llvm::Instruction &I) override;
  llvm::Value *getValueAs(const llvm::Value *Source, llvm::Type *T) override {
    return T->isVectorTy() ? getVector(Source) : getValue(Source);
  }
  bool skipsLoop(const Loop &L) const override {
    return !isEmitted(L.getHeader()->front());
  }
  bool skipsBranch(const llvm::BranchInst &Branch) const override {
    return !isEmitted(Branch);
  }
  void emitDivergentIteration(const Loop &L) override;

  bool isEmitted(const llvm::Value &V) const;
  bool isReadByTail(const llvm::Instruction &I) const;
  llvm::Value *emitCompute(llvm::Instruction &I);

  // In Memory.cpp.
  llvm::Value *emitLoad(llvm::LoadInst &Load);
  void emitStore(llvm::StoreInst &Store);
  /// A scalar if the lanes' copies are contiguous.
  llvm::Value *emitCopyAddress(llvm::Instruction &Access);
  llvm::Value *emitAddressVector(llvm::Instruction &Access);
  llvm::Value *emitSharedLoad(llvm::LoadInst &Load);
  llvm::Value *emitInterleavedLoad(llvm::LoadInst &Load, int64_t Stride);
  void prefetchNextGroup(llvm::LoadInst &Load, int64_t Stride);
  void emitStoreGroup(const StoreGroup &Stores);
  llvm::Value *emitPartialMask();
  void checkUnboundedLoad(llvm::LoadInst &Load);

  const Group &G;
  const Plan &P;
  /// The varying values that the tail reads.
  llvm::DenseMap<const llvm::Value *, llvm::AllocaInst *> LaneBuffers;
};

/// Into the second-level cache.
void emitPrefetch(llvm::IRBuilderBase &B, llvm::Value *Address, int64_t Bytes);

/// Runs the tail of each lane, and updates the variables in `Carried`. Returns
/// the number of iterations that are complete: it stops after one that has
/// overwritten what the vector part loads.
llvm::Value *emitTail(const Group &G, VectorPart &Vector,
                      llvm::ArrayRef<llvm::AllocaInst *> Carried);

} // namespace tessera::spmd

#endif
