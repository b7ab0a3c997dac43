// Walks the loops of a working copy, and hands each nest to the optimizer.
#ifndef TESSERA_NESTVISITOR_H
#define TESSERA_NESTVISITOR_H

#include "polyhedral/Options.h"
#include "polyhedral/directives/SourceNames.h"
#include "polyhedral/find/CandidateFilter.h"

namespace tessera {

/// Returns whether any loop of `Copy` was transformed. `LaneFilter` admits the
/// larger callees that lanes inline. Without `Automatic`, only directives
/// apply.
bool transformLoops(llvm::Function &Copy, const llvm::Function &Original,
                    const Options &Opts, const SourceNames &Names,
                    CandidateFilter &Filter, CandidateFilter &LaneFilter,
                    bool Optimizing, bool Automatic,
                    llvm::FunctionAnalysisManager &FAM);

/// Whether a directive stands on `L` or on a loop inside it.
bool isDirected(const llvm::Loop &L, const Options &Opts);

} // namespace tessera

#endif
