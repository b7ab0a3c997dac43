// Turns a command line into jobs, as Clang does, and runs them.
#ifndef TESSERA_CLANG_EXT_DRIVER_DRIVER_H
#define TESSERA_CLANG_EXT_DRIVER_DRIVER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Allocator.h"

namespace tessera {

/// Replaces each `@file` in `Argv` by its contents, which `Strings` owns.
/// Returns false after reporting an error.
bool expandArguments(llvm::SmallVectorImpl<const char *> &Argv,
                     llvm::BumpPtrAllocator &Strings);

/// Takes the program's name and its arguments, and returns the exit status.
int runDriver(llvm::ArrayRef<const char *> Argv);

} // namespace tessera

#endif
