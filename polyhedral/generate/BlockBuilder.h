// Emits structured control flow, and records the blocks that it creates.
#ifndef TESSERA_GENERATE_BLOCKBUILDER_H
#define TESSERA_GENERATE_BLOCKBUILDER_H

#include "llvm/IR/IRBuilder.h"

namespace tessera {

class BlockBuilder {
public:
  explicit BlockBuilder(llvm::Function &Parent)
      : Parent(Parent), B(Parent.getContext()) {}

  llvm::Function &Parent;
  llvm::IRBuilder<> B;
  /// All new blocks, in the order of creation.
  std::vector<llvm::BasicBlock *> Blocks;
  /// The branch target of a failed run-time check.
  llvm::BasicBlock *Fallback = nullptr;
  /// The entry block of the function that will contain the current code after
  /// outlining.
  llvm::BasicBlock *Entry = nullptr;

  llvm::BasicBlock *createBlock(const llvm::Twine &Name);
  llvm::AllocaInst *createAlloca(llvm::Type *T, const llvm::Twine &Name = "");
  /// An alloca that is assigned `Initial` at the insertion point.
  llvm::AllocaInst *createVariable(llvm::Value *Initial);
  llvm::Value *loadVariable(llvm::AllocaInst *Variable) {
    return B.CreateLoad(Variable->getAllocatedType(), Variable);
  }
  llvm::ConstantInt *getInt(int64_t Value) { return B.getInt64(Value); }

  /// Branches to `Fallback` unless `Condition` holds.
  void emitCheck(llvm::Value *Condition);
  /// Emits `Body` under `Condition`, or unconditionally if that is null. The
  /// result of `Body`, if any, is zero where `Condition` is false.
  llvm::Value *emitGuarded(llvm::Value *Condition,
                           llvm::function_ref<llvm::Value *()> Body);
  /// Emits `Body` under a `Condition` that seldom holds.
  void emitUnlikely(llvm::Value *Condition, llvm::function_ref<void()> Body);
  void emitIfElse(llvm::Value *Condition, llvm::function_ref<void()> Then,
                  llvm::function_ref<void()> Else);
  /// `Body` returns whether to repeat. LLVM neither unrolls nor vectorizes the
  /// loop if `IsFinal`.
  void emitDoWhile(llvm::function_ref<llvm::Value *()> Body,
                   bool IsFinal = true);
  /// Emits `Body` for each 64-bit index below `Count`, which is positive.
  void emitCountedLoop(llvm::Value *Count,
                       llvm::function_ref<void(llvm::Value *)> Body,
                       bool IsFinal = true);
  /// Splats `V` if `Reference` is a vector.
  llvm::Value *splatToMatch(llvm::Value *V, llvm::Value *Reference);
};

} // namespace tessera

#endif
