// A copy of a function, simplified to expose its loop nests. The original
// changes only if a nest is transformed.
#ifndef TESSERA_FIND_WORKINGCOPY_H
#define TESSERA_FIND_WORKINGCOPY_H

#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/find/ComplexCalls.h"
#include "polyhedral/find/PointerRotations.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/PassManager.h"

namespace tessera {

class WorkingCopy {
public:
  /// Inlines small callees, and puts the copy in SSA form with simple loops.
  /// With `AllUnchecked`, every directive counts as `unchecked`.
  WorkingCopy(llvm::Function &Original, CandidateFilter &Filter,
              bool AllUnchecked, llvm::FunctionAnalysisManager &FAM);
  WorkingCopy(const WorkingCopy &) = delete;
  WorkingCopy &operator=(const WorkingCopy &) = delete;
  ~WorkingCopy();

  llvm::Function &getFunction() const { return *Copy; }
  /// Replaces the body of the original function with that of the copy.
  void commit();

private:
  void simplify();
  bool inlineCalls();

  llvm::Function &Original;
  CandidateFilter &Filter;
  llvm::FunctionAnalysisManager &FAM;
  llvm::Function *Copy;
  /// The copy's counterparts of the original's address-taken blocks. This use
  /// keeps simplification from merging them. It belongs to no module.
  std::unique_ptr<llvm::GlobalVariable> BlockAddresses;
  PointerRotations RotatedPointers;
  ComplexCallSplitter ComplexSplitter;
  CheckMarkers Checks;
  /// How many more instructions inlining may add.
  int64_t InlineBudget = 20000;
};

} // namespace tessera

#endif
