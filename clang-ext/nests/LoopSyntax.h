// Syntactic queries on loops in the AST.
#ifndef TESSERA_CLANG_EXT_NESTS_LOOPSYNTAX_H
#define TESSERA_CLANG_EXT_NESTS_LOOPSYNTAX_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include <string>

namespace clang {
class ASTContext;
class Expr;
class Stmt;
class ValueDecl;
} // namespace clang

namespace tessera {

bool isLoop(const clang::Stmt *S);

/// Whether `Loop` is the `do ... while (0)` idiom.
bool runsOnce(const clang::Stmt *Loop, const clang::ASTContext &Context);

/// Whether `Predicate` is true for `Root` or a descendant. Visits in preorder.
bool anyDescendant(const clang::Stmt *Root,
                   llvm::function_ref<bool(const clang::Stmt *)> Predicate);
void forEachDescendant(const clang::Stmt *Root,
                       llvm::function_ref<void(const clang::Stmt *)> Visit);

/// Returns the child slot of `Loop` that holds its body.
clang::Stmt *&getLoopBody(clang::Stmt *Loop);

/// The variable that `Loop` steps and tests, or null.
const clang::ValueDecl *findCounter(const clang::Stmt *Loop);

/// Equal for loops with the same initial value, condition and step. Empty if
/// these are unknown.
std::string formatBounds(const clang::Stmt *Loop,
                         const clang::ASTContext &Context);

/// The lvalue that `S` assigns, increments or decrements, or null.
const clang::Expr *getAssignmentTarget(const clang::Stmt *S);

/// Prints `E` with macros expanded, so the result is the same after -E.
std::string printExpr(const clang::Expr *E, const clang::ASTContext &Context);

} // namespace tessera

#endif
