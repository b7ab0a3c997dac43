// Keeps a bug in the analysis of one nest from ending the build.
#ifndef TESSERA_SUPPORT_FAILURES_H
#define TESSERA_SUPPORT_FAILURES_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class Function;
} // namespace llvm

namespace tessera {

/// Runs `Action` on a nest of `F`, and turns a crash or a stray exception into
/// a RejectReason. A crash after `Action` has linked new blocks into `F` stays
/// fatal.
void containFailures(llvm::Function &F, llvm::function_ref<void()> Action);

} // namespace tessera

#endif
