// Decides which calls a working copy may inline without an observable change.
#ifndef TESSERA_FIND_INLINING_H
#define TESSERA_FIND_INLINING_H

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace tessera {

/// Whether inlining the direct call `Call`, in a working copy of `Original`,
/// keeps the stack usage and the floating-point results of Clang's build, which
/// may not inline it. `IsInNest` admits a larger frame for the callee's scratch
/// arrays.
bool isSafeToInline(const llvm::CallBase &Call, const llvm::Function &Original,
                    bool IsInNest);

/// Whether inlining `Call` gives the results of Clang, which may not inline it.
bool keepsRoundingIfInlined(const llvm::CallBase &Call);

} // namespace tessera

#endif
