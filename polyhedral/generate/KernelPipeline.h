// Shortens LLVM's pipeline for code that is already vectorized and unrolled.
#ifndef TESSERA_GENERATE_KERNELPIPELINE_H
#define TESSERA_GENERATE_KERNELPIPELINE_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class PassInstrumentationCallbacks;
} // namespace llvm

namespace tessera {

/// The metadata of a loop that contains a register tile or a parallel loop, and
/// the attribute of a kernel that has no other loop. It lacks the prefix of
/// directives, which are erased.
inline constexpr llvm::StringLiteral ScheduledMarker = "tessera-scheduled";

/// Skips the passes that take long on such loops and kernels, and do not
/// improve them. Other code runs every pass.
void skipPassesOnKernels(llvm::PassInstrumentationCallbacks &Callbacks);

} // namespace tessera

#endif
