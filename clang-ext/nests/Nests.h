// Finds a function's nests with directives, checks them and adds marker calls.
#ifndef TESSERA_CLANG_EXT_NESTS_NESTS_H
#define TESSERA_CLANG_EXT_NESTS_NESTS_H

namespace clang {
class ASTContext;
class Stmt;
} // namespace clang

namespace tessera {

/// `Body` must not be a template pattern. Lambdas in it are annotated
/// separately.
void annotateNests(clang::Stmt *Body, clang::ASTContext &Context);

} // namespace tessera

#endif
