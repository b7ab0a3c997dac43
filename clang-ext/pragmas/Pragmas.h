// Distinguishes Tessera's pragmas from others with the same first tokens.
#ifndef TESSERA_CLANG_EXT_PRAGMAS_PRAGMAS_H
#define TESSERA_CLANG_EXT_PRAGMAS_PRAGMAS_H

namespace clang {
class Preprocessor;
} // namespace clang

namespace tessera {

/// Makes each directive an attribute of the statement after it.
void parseDirectives(clang::Preprocessor &PP);

/// Whether the text that `PP` has read so far held a directive.
bool hasParsedDirective(const clang::Preprocessor &PP);

/// For -E, whose output is compiled without the macros.
void expandMacrosInDirectives(clang::Preprocessor &PP);

} // namespace tessera

#endif
