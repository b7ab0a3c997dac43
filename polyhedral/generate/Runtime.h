// The runtime's functions, which are linked into each object that needs them.
#ifndef TESSERA_GENERATE_RUNTIME_H
#define TESSERA_GENERATE_RUNTIME_H

#include "polyhedral/Options.h"
#include "llvm/IR/DerivedTypes.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace tessera {

/// Declarations. runtime/ documents each function.
llvm::FunctionCallee declareAllocate(llvm::Module &M, const Options &Opts);
llvm::FunctionCallee declareRelease(llvm::Module &M, const Options &Opts);
llvm::FunctionCallee declareAreSpansDisjoint(llvm::Module &M);
llvm::FunctionCallee declareMergePeriod(llvm::Module &M);
llvm::FunctionCallee declareCanUseAMX(llvm::Module &M);
llvm::FunctionCallee declareGetThreadCount(llvm::Module &M);
llvm::FunctionCallee declareRunParallelLoop(llvm::Module &M);
llvm::FunctionCallee declareRunPipeline(llvm::Module &M);
llvm::FunctionCallee declareWaitForStage(llvm::Module &M);
llvm::FunctionCallee declarePostProgress(llvm::Module &M);

/// Creates an internal function without a body, with the target features,
/// hardening and section of `Caller`.
llvm::Function *createSupportFunction(llvm::Function &Caller,
                                      llvm::FunctionType *Signature,
                                      const llvm::Twine &Name);

/// Defines the runtime functions that `M` uses, as internal functions with the
/// target features, hardening and section of their callers.
void linkRuntime(llvm::Module &M);

} // namespace tessera

#endif
