// Takes one function's nests through the stages: model, plan, lower, generate.
#ifndef TESSERA_OPTIMIZER_H
#define TESSERA_OPTIMIZER_H

#include "polyhedral/Report.h"
#include "polyhedral/directives/SourceNames.h"
#include "polyhedral/find/Region.h"
#include "polyhedral/model/Model.h"
#include "polyhedral/plan/DirectiveInterpreter.h"
#include "polyhedral/spmd/Vectorizer.h"

namespace tessera {

class Optimizer {
public:
  Optimizer(const llvm::Function &F, const Options &Opts,
            const SourceNames &Names, const Report &Remarks,
            CandidateFilter &LaneFilter, llvm::FunctionAnalysisManager &FAM);

  /// Each replaces the region with a call to a kernel, or else throws a
  /// RejectReason and changes nothing. The first adds the directives that it
  /// skips.
  void applyDirectiveStacks(const Region &R,
                            llvm::ArrayRef<AttachedDirective> Directives,
                            SkippedDirectives &Skips);
  void planAutomatically(const Region &R);
  void vectorizeIterations(llvm::Loop &L, llvm::LoopInfo &LI,
                           llvm::DominatorTree &DT);
  /// Must be called after each transformation of the function.
  void forgetLoops() { Lanes.forgetPlans(); }
  /// Whether the last `plan` got as far as looking at each inner loop, and did
  /// not assume that rows have one length.
  bool hasPlannedInside() const { return PlannedInside; }

private:
  struct Kernel {
    Nest Source;
    Plan Planned;
    Machine Target;
  };
  using PlanFunction =
      llvm::function_ref<void(Plan &, PlanContext &, bool IsPlain)>;

  void runWithBudget(unsigned long Operations,
                     llvm::function_ref<void()> Action);
  std::vector<Kernel> planKernels(Nest Source, bool WithVariants,
                                  PlanFunction MakePlan);
  std::vector<Kernel>
  planDirectedKernels(const Region &R, const ModelRequest &Request,
                      llvm::ArrayRef<AttachedDirective> Directives,
                      SkippedDirectives &Skips);
  Nest buildModel(const Region &R, const ModelRequest &Request);
  void emitKernels(const Region &R, llvm::ArrayRef<Kernel> Kernels);
  void nameKernel(llvm::Function &Generated);
  bool shouldDump(Stage S) const { return llvm::is_contained(Opts.Dumps, S); }

  const llvm::Function &F;
  Options Opts;
  std::vector<Machine> Machines;
  const SourceNames &Names;
  const Report &Remarks;
  llvm::FunctionAnalysisManager &FAM;
  spmd::Vectorizer Lanes;
  IslContext Isl;
  unsigned long Budget = 0;
  bool PlannedInside = false;
  /// Divides the budget.
  unsigned BudgetDivisor = 1;
  unsigned KernelCount = 0;
};

} // namespace tessera

#endif
