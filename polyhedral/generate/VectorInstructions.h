// Widens one scalar instruction to a vector of lanes, with the same bits.
#ifndef TESSERA_GENERATE_VECTORINSTRUCTIONS_H
#define TESSERA_GENERATE_VECTORINSTRUCTIONS_H

#include "polyhedral/generate/BlockBuilder.h"
#include "polyhedral/generate/VectorMath.h"
#include "polyhedral/target/Machine.h"

namespace tessera {

class VectorInstructions {
public:
  VectorInstructions(BlockBuilder &F, const Machine &Target)
      : F(F), B(F.B), Target(Target) {}

  /// A copy of `Source` on `Inputs`, which replace its first operands. They
  /// are scalars, or vectors if the instruction accepts both.
  llvm::Instruction *emitClone(const llvm::Instruction &Source,
                               llvm::ArrayRef<llvm::Value *> Inputs);
  /// Computes `Source`, which accesses no memory but `errno`, on `Width` lanes.
  /// A scalar input is uniform. Lanes outside `Active`, if that is not null,
  /// neither trap nor set `errno`.
  llvm::Value *emitWidened(const llvm::Instruction &Source,
                           llvm::MutableArrayRef<llvm::Value *> Inputs,
                           unsigned Width, llvm::Value *Active);
  /// Calls the math function once on scalar `Inputs`, for the last active lane.
  llvm::Value *emitUniformCall(const llvm::CallInst &Call,
                               llvm::ArrayRef<llvm::Value *> Inputs,
                               llvm::Value *Active);
  /// Whether the C library and the rounding mode are those that the
  /// approximation of `Call` relies on. Evaluated on entry to the kernel.
  llvm::Value *getIsLibraryKnown(const llvm::CallInst &Call);

  /// If set, calls leave `errno` unchanged, and store its value in their lane
  /// of this array of 32-bit integers.
  llvm::Value *LaneErrors = nullptr;
  /// Whether the error of a lane may matter although a later lane has one.
  bool NeedsEachError = false;
  /// Whether LLVM has already simplified the calls, as it does `pow(x, 0.5)`.
  bool AreCallsSimplified = false;

private:
  llvm::Value *emitScalarized(const llvm::CallInst &Call,
                              llvm::ArrayRef<llvm::Value *> Inputs,
                              unsigned Width, llvm::Value *Active);
  llvm::Value *emitIntrinsic(const llvm::CallInst &Call,
                             llvm::ArrayRef<llvm::Value *> Arguments,
                             unsigned Width);
  llvm::Value *emitMathCall(const llvm::CallInst &Call,
                            llvm::ArrayRef<llvm::Value *> Inputs,
                            unsigned Width, llvm::Value *Active);
  llvm::Value *emitLaneCall(const llvm::CallInst &Call,
                            llvm::ArrayRef<llvm::Value *> Inputs,
                            llvm::Value *Lane);
  llvm::Value *emitLibraryFallback(const llvm::CallInst &Call,
                                   llvm::ArrayRef<llvm::Value *> Inputs,
                                   const Approximation &Approximated);
  llvm::Value *splat(llvm::Value *V, unsigned Width);

  BlockBuilder &F;
  llvm::IRBuilder<> &B;
  const Machine &Target;
  /// By the name of the function and the entry block of the kernel or worker.
  llvm::DenseMap<std::pair<llvm::StringRef, llvm::BasicBlock *>, llvm::Value *>
      LibraryTests;
};

/// An integer with a bit for each lane of `Mask`, the first lane lowest.
llvm::Value *emitLaneBits(llvm::IRBuilderBase &B, llvm::Value *Mask);

llvm::Value *emitErrnoAddress(llvm::IRBuilderBase &B);

} // namespace tessera

#endif
