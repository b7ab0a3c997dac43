// The parts of the runtime that depend on the operating system or architecture.
#ifndef TESSERA_GENERATE_RUNTIMETARGET_H
#define TESSERA_GENERATE_RUNTIMETARGET_H

#include "llvm/IR/Module.h"

namespace tessera {

/// Starts the name of each of the runtime's external symbols.
inline constexpr llvm::StringLiteral RuntimePrefix = "__tessera_";

/// Returns a new copy of the runtime for the target of `M`. Its only undefined
/// symbols are those of the target's C library and the custom allocator, and
/// weak references to OpenMP.
std::unique_ptr<llvm::Module> loadRuntime(const llvm::Module &M);

} // namespace tessera

#endif
