// Lowers the marker calls in Clang's IR to loop metadata and array markers.
#ifndef TESSERA_CLANG_EXT_LOWERING_METADATA_H
#define TESSERA_CLANG_EXT_LOWERING_METADATA_H

namespace llvm {
class Module;
} // namespace llvm

namespace tessera {

/// Erases all marker calls and tags from `M`, and replaces them by metadata if
/// `EnableDirectives` is set. Returns whether `M` now has directives.
bool lowerMarkerCalls(llvm::Module &M, bool EnableDirectives);

} // namespace tessera

#endif
