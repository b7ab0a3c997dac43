// The numbers and arrays in clauses, and their limits.
#ifndef TESSERA_CLANG_EXT_PRAGMAS_VALUES_H
#define TESSERA_CLANG_EXT_PRAGMAS_VALUES_H

#include "clang-ext/pragmas/Grammar.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace tessera {

/// Fills the last argument of `C` from `E`. False after reporting an error.
bool evaluateLastArgument(clang::Expr *E, DirectiveKind Kind, Clause &C,
                          clang::ASTContext &Context);

} // namespace tessera

#endif
