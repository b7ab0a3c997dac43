// Semantic checks of directives: applies each to a `LoopForest` to find errors
// in its names and argument counts. The middle-end checks dependences.
#ifndef TESSERA_CLANG_EXT_NESTS_DIRECTIVESEMA_H
#define TESSERA_CLANG_EXT_NESTS_DIRECTIVESEMA_H

#include "clang-ext/nests/WrittenNames.h"

namespace tessera {

/// Applies `D` to `Roots`, the loops that its stack has produced so far. Fused
/// loops are removed from `LaterLoops`, the later siblings of `Roots`. Adds the
/// implicit clauses to `D`. Returns false after reporting an error.
bool checkDirective(WrittenDirective &D, LoopForest &Roots,
                    LoopForest &LaterLoops, WrittenNames &Names,
                    const clang::ASTContext &Context);

} // namespace tessera

#endif
