// One iteration of a counted loop, as a scalar function of its own. It is
// simplified much as Clang would, and erased once the loop has been planned.
#ifndef TESSERA_SPMD_ITERATION_H
#define TESSERA_SPMD_ITERATION_H

#include "polyhedral/spmd/CountedLoop.h"
#include "llvm/IR/PassManager.h"

namespace tessera::spmd {

/// The size of the largest callee that an iteration inlines.
constexpr unsigned MaxInlinedInstructions = 6000;

/// The function's parameters are the loop's induction variables, its carried
/// values, the steps of the induction variables, and then the values from
/// before the loop. It is in LCSSA form, and each loop has one exit block.
class Iteration {
public:
  /// Throws a RejectReason if an instruction cannot run in a lane.
  Iteration(const CountedLoop &Source, llvm::FunctionAnalysisManager &FAM);

  /// After accesses have got alias scopes. Floating-point loads may then have
  /// moved above stores that they alias.
  /// The address of each of `KeptLoads` stays in some access.
  void removeRedundantAccesses(llvm::ArrayRef<llvm::Instruction *> KeptLoads);
  bool HasSpeculativeLoads = false;

  llvm::Function &getFunction() const { return *Body; }
  llvm::Argument *getInduction(unsigned Index) const {
    return Body->getArg(Index);
  }
  llvm::Argument *getCarried(unsigned Index) const {
    return Body->getArg(Source.Inductions.size() + Index);
  }
  llvm::Argument *getStep(unsigned Index) const {
    return Body->getArg(getPhiCount() + Index);
  }
  unsigned getPhiCount() const {
    return Source.Inductions.size() + Source.Carried.size();
  }
  /// Whether `I` is a call that only the analysis reads.
  bool isMarker(const llvm::Instruction &I) const;
  bool isCarried(const llvm::Value *V) const;
  /// The value of a carried parameter in the next iteration.
  llvm::Value *getNextCarried(unsigned Index) const {
    return End->getArgOperand(Index);
  }
  llvm::Value *getBound() const {
    return End->getArgOperand(Source.Carried.size());
  }
  template <typename Analysis> typename Analysis::Result &get() const {
    return FAM.getResult<Analysis>(*Body);
  }

  const CountedLoop &Source;
  llvm::SmallVector<llvm::Value *> LiveIns;
  /// The last instruction but the return. Its operands are the next carried
  /// values, and the loop's bound.
  llvm::CallInst *End = nullptr;

private:
  struct FunctionEraser {
    llvm::FunctionAnalysisManager *FAM;
    void operator()(llvm::Function *F) const;
  };
  using OwnedFunction = std::unique_ptr<llvm::Function, FunctionEraser>;

  OwnedFunction createFunction(llvm::FunctionType *Signature,
                               llvm::StringRef Suffix);
  void cloneLoop();
  void addParameterAttributes();
  void replaceChecks();
  void inlineCalls();
  void validate();
  bool dropUnusedCarried();

  llvm::FunctionAnalysisManager &FAM;
  OwnedFunction EndMarker;
  OwnedFunction CheckMarker;
  OwnedFunction KeepMarker;
  OwnedFunction Body;
};

/// Whether `I` is a call that may set `errno`.
bool maySetErrno(const llvm::Instruction &I);

} // namespace tessera::spmd

#endif
