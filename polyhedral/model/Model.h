// Builds the polyhedral model of a region.
#ifndef TESSERA_MODEL_MODEL_H
#define TESSERA_MODEL_MODEL_H

#include "polyhedral/directives/SourceNames.h"
#include "polyhedral/find/Region.h"
#include "polyhedral/model/Nest.h"
#include "llvm/Analysis/AliasAnalysis.h"

namespace tessera {

struct ModelRequest {
  /// If set, the reason to treat all memory as one may-alias array. Such a
  /// model accepts any body, and allows only transformations that preserve the
  /// order of its accesses.
  std::optional<RejectReason> ConservativeMemoryReason;
  /// The programmer asserts that the order is legal, and the bounds are
  /// evaluated once.
  bool Unchecked = false;
};

/// Rejects `R` if the model cannot represent it.
Nest buildModel(const Region &R, const SourceNames &Names,
                llvm::AAResults &Aliases, isl::ctx Context,
                const ModelRequest &Request);

} // namespace tessera

#endif
