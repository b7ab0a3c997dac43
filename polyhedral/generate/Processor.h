// Checks at run time that the processor has the features that a kernel needs.

#ifndef TESSERA_GENERATE_PROCESSOR_H
#define TESSERA_GENERATE_PROCESSOR_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

/// Branches to the fallback unless the processor has the features that the
/// kernel adds. An AMX kernel also requires the system's permission, and that
/// the caller has no tile configuration loaded.
void emitProcessorChecks(CodeGenContext &F);

} // namespace tessera

#endif
