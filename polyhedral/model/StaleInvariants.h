// A hoisted load reads memory before the run-time alias check has shown that
// the nest does not write it. Its value may thus be stale, and nothing that can
// trap may depend on it until then.
#ifndef TESSERA_MODEL_STALEINVARIANTS_H
#define TESSERA_MODEL_STALEINVARIANTS_H

#include "polyhedral/model/PredicatedBody.h"
#include "llvm/Analysis/AliasAnalysis.h"

namespace tessera {

/// Whether an instruction of `Blocks` may overwrite what `Load` reads.
bool mayOverwrite(llvm::AAResults &Aliases,
                  llvm::ArrayRef<llvm::BasicBlock *> Blocks,
                  const llvm::LoadInst &Load);

/// Throws CannotHoist for the hoisted instructions that may trap and whose
/// operands or conditions may be stale.
void checkHoists(const PredicatedBody &T, const ModelContext &Context,
                 llvm::AAResults &Aliases);

/// Whether an innermost loop loads a bound or an offset that one of its stores
/// may overwrite. LLVM then cannot bound the loop's accesses.
bool reloadsParameter(const ModelContext &Context, llvm::AAResults &Aliases);

/// The jagged arrays whose stores may change the address or the extent of a
/// pointer array that the alias check reads. Rejects the nest if no inspector
/// loop can check one of them.
std::vector<ArrayId> findRowsThatMayAliasInvariants(const PredicatedBody &T,
                                                    const ModelContext &Context,
                                                    llvm::AAResults &Aliases);

/// Rejects the nest if a check's data may be stale when its inspector runs.
/// Only the alias check among flat arrays precedes that.
void requireFreshChecks(const PredicatedBody &T, const Nest &N,
                        bool HasRowInspector, llvm::AAResults &Aliases);

/// The loops of `N`, reduced to a visit of each row of `Arrays` at the first
/// store to it.
Body buildRowInspector(const Nest &N, llvm::ArrayRef<ArrayId> Arrays);

} // namespace tessera

#endif
