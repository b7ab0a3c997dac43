// The middle-end's entry point.
#ifndef TESSERA_PIPELINE_H
#define TESSERA_PIPELINE_H

#include "polyhedral/Options.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace tessera {

/// Transforms a module's nests, and erases what the front end left for it.
/// Runs at PipelineEarlySimplification, at every optimization level.
class TransformNestsPass : public llvm::PassInfoMixin<TransformNestsPass> {
public:
  TransformNestsPass(Options Opts, llvm::OptimizationLevel Level)
      : Opts(std::move(Opts)), Level(Level) {}

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
  static bool isRequired() { return true; }

private:
  Options Opts;
  llvm::OptimizationLevel Level;
};

} // namespace tessera

#endif
