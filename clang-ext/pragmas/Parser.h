// Checks a directive's syntax. Its expressions are left for Clang to parse.
#ifndef TESSERA_CLANG_EXT_PRAGMAS_PARSER_H
#define TESSERA_CLANG_EXT_PRAGMAS_PARSER_H

#include "clang-ext/pragmas/Grammar.h"
#include "clang/Lex/Token.h"

namespace clang {
class Preprocessor;
} // namespace clang

namespace tessera {

using Tokens = llvm::ArrayRef<clang::Token>;

struct ParsedClause {
  const ClauseSyntax *Syntax = nullptr;
  clang::SourceLocation Loc;
  /// Each is followed in memory by its comma or parenthesis.
  llvm::SmallVector<Tokens> Arguments;
};

struct ParsedDirective {
  DirectiveKind Kind = DirectiveKind::Keep;
  clang::SourceLocation Loc;
  llvm::SmallVector<ParsedClause> Clauses;
};

/// The spelling of an identifier or keyword, else an empty string.
llvm::StringRef getIdentifierName(const clang::Token &Tok);

/// `Line` holds the tokens after `#pragma`, including `eod`. Returns an empty
/// result after reporting an error.
std::optional<ParsedDirective> parseDirective(Tokens Line,
                                              clang::Preprocessor &PP);

} // namespace tessera

#endif
