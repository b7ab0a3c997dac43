// One compiler job: Clang's -cc1 with Tessera's front end and passes.
#ifndef TESSERA_CLANG_EXT_DRIVER_COMPILER_H
#define TESSERA_CLANG_EXT_DRIVER_COMPILER_H

#include "llvm/ADT/ArrayRef.h"
#include <string>

namespace tessera {

/// The real path of the running program.
std::string getExecutablePath();

/// Whether `runCompiler` handles the job with `Args`, which exclude the
/// program's name. Assembling and listing a target's features are left to
/// Clang's own binary.
bool isCompilerJob(llvm::ArrayRef<const char *> Args);

/// Takes the program's name, "-cc1" and the job's arguments, and returns the
/// exit status.
int runCompiler(llvm::ArrayRef<const char *> Argv);

} // namespace tessera

#endif
