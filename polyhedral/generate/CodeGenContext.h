// The shared state of code generation for one kernel.
#ifndef TESSERA_GENERATE_CODEGENCONTEXT_H
#define TESSERA_GENERATE_CODEGENCONTEXT_H

#include "polyhedral/find/Region.h"
#include "polyhedral/generate/VectorInstructions.h"
#include "polyhedral/lower/Program.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace tessera {

/// The run-time address and layout of an array.
struct ArrayStorage {
  /// The address of the element whose subscripts are all zero. Null for a
  /// jagged array.
  llvm::Value *Origin = nullptr;
  std::vector<llvm::Value *> Strides;
  /// The byte stride between the per-thread copies of a buffer.
  llvm::Value *ThreadStride = nullptr;
  /// For a small buffer that each thread allocates in its own stack frame.
  llvm::AllocaInst *StackSlot = nullptr;
  llvm::Value *StackSlotOffset = nullptr;
  llvm::MDNode *Scope = nullptr;
  llvm::MDNode *NoAliasScopes = nullptr;
  /// The accumulators, keyed by the coordinates of their first points.
  std::map<std::vector<int64_t>, llvm::AllocaInst *> Registers;
};

/// New code is emitted into unreachable blocks of the function that contains
/// the nest. Once complete, it is linked into the CFG and outlined.
class CodeGenContext : public BlockBuilder {
public:
  CodeGenContext(const Region &R, const Program &Lowered, const Options &Opts);

  const Region &R;
  const Program &Lowered;
  const Nest &N;
  const Options &Opts;
  const Machine &Target;
  VectorInstructions Vectors{*this, Target};

  /// The induction variables of the enclosing loops.
  llvm::SmallVector<llvm::Value *> InductionVariables;
  /// The conjuncts that the enclosing branches have tested.
  llvm::SmallVector<const Expr *> KnownConditions;
  std::vector<ArrayStorage> Arrays;
  /// The thread count of a parallel loop.
  llvm::Value *ThreadCount = nullptr;

  /// Called for each address that an inspector loop visits, while that loop is
  /// emitted.
  std::function<void(const Operation &, llvm::Value *Address)> InspectAddress;

  /// Whether the original loops may not replace the kernel, as it keeps the
  /// order of an `unchecked` directive.
  bool isMandatory() const {
    return N.Unchecked && N.ConservativeMemoryReason &&
           Target.AddedFeatures.empty();
  }

  /// Keeps the current block behind its branch if one of `Ops` may raise a
  /// floating-point exception, which LLVM takes to be unobservable.
  void preventSpeculation(llvm::ArrayRef<Operation> Ops);

  /// Returns the loop-invariant `V`, and emits it at the insertion point on
  /// first use.
  llvm::Value *getInvariant(llvm::Value *V);
  /// Hoists `I`, a load or a division of the nest, to the insertion point.
  void hoist(llvm::Instruction &I);
  /// Emits the value that `V` has in the first iteration of its loops.
  llvm::Value *emitFirstIterationValue(llvm::Value *V);
  llvm::Value *getParameter(SymbolId Symbol);
  llvm::Value *getParameter(llvm::StringRef Name);
  llvm::Value *evaluate(const Polynomial &P);

  /// `Points` are the variables after `InductionVariables`. One may be a
  /// vector, whose lanes are compared in `LaneBits` bits.
  llvm::Value *evaluate(const Expr &F,
                        llvm::ArrayRef<llvm::Value *> Points = {},
                        unsigned LaneBits = 32);
  /// Emits the scalar expression `F` as a variable term and a constant term.
  std::pair<llvm::Value *, llvm::Value *>
  splitConstant(const Expr &F, llvm::ArrayRef<llvm::Value *> Points);

private:
  llvm::Value *cloneInstruction(llvm::Instruction &I);
  SymbolId findParameter(llvm::StringRef Name) const;
  void limitParameters(const Expr &F, double Scale);
  bool isKnownNonNegative(const Expr &Sum,
                          llvm::ArrayRef<llvm::Value *> Points) const;
  llvm::Value *emitComparison(const Expr &F,
                              llvm::ArrayRef<llvm::Value *> Points,
                              unsigned LaneBits);
  /// The terms of a sum. `Scalar` and `Vector` may be null.
  struct SumParts {
    llvm::Value *Scalar = nullptr;
    llvm::Value *Vector = nullptr;
    llvm::Value *ConstantTerm = nullptr;
  };
  SumParts emitSumParts(const Expr &F, llvm::ArrayRef<llvm::Value *> Points);
  /// Returns the scalar and the vector term of `F`. The vector term may be
  /// null.
  std::pair<llvm::Value *, llvm::Value *>
  emitSum(const Expr &F, llvm::ArrayRef<llvm::Value *> Points);

  llvm::DenseMap<llvm::Value *, llvm::Value *> Invariants;
  llvm::DenseMap<SymbolId, llvm::Value *> Parameters;
  /// For each parameter in expressions, the run-time comparison of its
  /// magnitude with its limit.
  llvm::DenseMap<SymbolId, llvm::Instruction *> RangeChecks;
};

} // namespace tessera

#endif
