// Carries a directive through Clang's parser and its templates.
//
// A directive enters the parser as a loop hint with a reserved name, so it
// combines with Clang's hints in any order and in any dialect. Sema converts it
// to an attribute whose arguments are its keywords and expressions.
#ifndef TESSERA_CLANG_EXT_PRAGMAS_ATTRIBUTE_H
#define TESSERA_CLANG_EXT_PRAGMAS_ATTRIBUTE_H

#include "clang-ext/pragmas/Parser.h"

namespace clang {
class ASTContext;
class Attr;
class DiagnosticsEngine;
} // namespace clang

namespace tessera {

clang::Token createAttributeToken(const ParsedDirective &Parsed,
                                  clang::Preprocessor &PP);

bool isDirectiveAttribute(const clang::Attr *A);

/// Evaluates the arguments of `A`. Empty after reporting an error.
std::optional<WrittenDirective> readAttribute(const clang::Attr &A,
                                              clang::ASTContext &Context);

void reportMissingLoop(clang::DiagnosticsEngine &Diags,
                       clang::SourceLocation Loc, DirectiveKind Kind);

} // namespace tessera

#endif
