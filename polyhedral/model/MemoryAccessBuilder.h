// Determines the array that each load and store accesses, and the side effects
// of each call.
#ifndef TESSERA_MODEL_MEMORYACCESSBUILDER_H
#define TESSERA_MODEL_MEMORYACCESSBUILDER_H

#include "polyhedral/model/PredicatedBody.h"
#include "polyhedral/support/Calls.h"

namespace tessera {

class MemoryAccessBuilder {
public:
  MemoryAccessBuilder(ModelContext &Context, PredicatedBody &T,
                      std::function<OpId(Operation)> AddOperation)
      : C(Context), T(T), AddOperation(std::move(AddOperation)) {}

  /// The operation for `I`, which executes in `Domain`. `Input` maps an operand
  /// to its operation. Rejects an instruction that requires the conservative
  /// memory model, unless the nest already uses that model.
  Operation buildOperation(llvm::Instruction &I, const isl::set &Domain,
                           llvm::function_ref<OpId(llvm::Value *)> Input);
  /// The load or the store of the first byte of the memory intrinsic `Call`.
  Operation
  buildMemIntrinsicAccess(llvm::MemIntrinsic &Call, Operation::KindType Kind,
                          const isl::set &Domain,
                          llvm::function_ref<OpId(llvm::Value *)> Input);
  /// Records `Op` as the index of the operation that was built last.
  void recordAccess(OpId Op);
  /// Runs the checks that require all stores to be known.
  void finalize();

private:
  ArrayId getOrCreateArray(Array Key);
  void analyzeAddress(Operation &Op, llvm::Instruction &I, llvm::Value *Pointer,
                      llvm::Align Alignment, const isl::set &Domain,
                      llvm::function_ref<OpId(llvm::Value *)> Input);
  OpId buildIndirectPointer(llvm::Value *Pointer, const isl::set &Domain,
                            llvm::function_ref<OpId(llvm::Value *)> Input);
  void checkCall(const llvm::Instruction &I);
  bool isWrittenRow(const SymbolicExpr &Entry) const;
  bool dependsOnWrite(OpId Root) const;

  ModelContext &C;
  PredicatedBody &T;
  /// Appends an operation to `T`, at the current point of the program.
  std::function<OpId(Operation)> AddOperation;
  std::optional<Polynomial> PendingOffset;
  std::optional<ErrnoValue> Errno;
};

} // namespace tessera

#endif
