// Temporary debug locations for the middle-end in a build without -g.
#ifndef TESSERA_CLANG_EXT_LOWERING_LOCATIONS_H
#define TESSERA_CLANG_EXT_LOWERING_LOCATIONS_H

#include "clang/Basic/CodeGenOptions.h"
#include "llvm/IR/PassManager.h"

namespace clang {
class Decl;
class FunctionDecl;
} // namespace clang

namespace tessera {

bool writesCoverageFiles(const clang::CodeGenOptions &CodeGen);

/// Makes Clang emit debug locations. Returns false if it emits them already.
bool startTrackingLocations(clang::CodeGenOptions &CodeGen, bool Automatic);
/// If `startTrackingLocations` returned true, call this before any pass is
/// scheduled.
void stopTrackingLocations(clang::CodeGenOptions &CodeGen);

/// Adds `nodebug` to `Function` if it has no candidate loop, which saves
/// compile time. Code inlined from it gets the location of the call site.
void disableUnneededLocations(clang::FunctionDecl &Function,
                              bool MayHaveDirectives);
/// Applies `disableUnneededLocations` to the functions in `D` that Clang emits
/// eagerly. Doing so for all deferred functions would cost compile time.
void disableUnneededLocationsEagerly(clang::Decl &D);

/// Records the mark in `M`, as another process may optimize it.
void markLocationsTemporary(llvm::Module &M);
/// Leaves a marked module as if locations, or their columns, had never been
/// tracked.
void dropTemporaryLocations(llvm::Module &M);

struct DropTemporaryLocationsPass
    : llvm::PassInfoMixin<DropTemporaryLocationsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace tessera

#endif
