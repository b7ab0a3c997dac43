// Passes a loop's directives through Clang's code generator.
//
// The loop gets a tag: a `code_align` value too large to be valid, which Clang
// copies to the loop's metadata. Marker calls precede the loop:
//
//   tessera.note(tag, "key", values...)
//
// A key is a property or a field of the metadata. A field belongs to the
// preceding property, and a field of locations has one call at each location.
// Tags and calls are ordinary AST nodes, so precompiled headers and modules
// preserve them.
#ifndef TESSERA_CLANG_EXT_NESTS_MARKERCALLS_H
#define TESSERA_CLANG_EXT_NESTS_MARKERCALLS_H

#include "clang-ext/pragmas/Grammar.h"

namespace clang {
class ASTContext;
class AttributedStmt;
class FunctionDecl;
class Stmt;
} // namespace clang

namespace tessera {

namespace marker {
constexpr llvm::StringLiteral Function = "tessera.note";
constexpr unsigned FirstValue = 2;
/// The key of a loop's first marker call.
constexpr llvm::StringLiteral Start = "start";
/// The key of a packed array's name, address and size.
constexpr llvm::StringLiteral Object = "object";

/// A tag's low bits encode the loop's own `code_align` value, if any.
constexpr unsigned TagBit = 1U << 30, AlignmentBits = 4;
inline unsigned makeTag(unsigned Index, unsigned Alignment) {
  return TagBit | Index << AlignmentBits | llvm::bit_width(Alignment);
}
inline bool isTag(uint64_t Alignment) { return Alignment & TagBit; }
inline unsigned decodeAlignment(uint64_t Tag) {
  return (1U << (Tag % (1U << AlignmentBits))) >> 1;
}
} // namespace marker

struct SourceLoop {
  /// The child slot of the parent statement that holds the loop.
  clang::Stmt **Slot = nullptr;
  /// The parent statement, if the loop has attributes.
  clang::AttributedStmt *Attributes = nullptr;
  /// An OpenMP directive distributes its iterations, so it must stay in `Slot`.
  bool IsWorkshared = false;
  /// In the order of application.
  std::vector<WrittenDirective> Stack;
};

/// Use one writer for each function. Tags are unique within a writer.
class MarkerCallWriter {
public:
  explicit MarkerCallWriter(clang::ASTContext &Context);

  /// Tags `Loop`, and replaces its directives by marker calls.
  void annotate(const SourceLoop &Loop);

private:
  void addMarkerCall(llvm::StringRef Key, clang::SourceLocation Loc,
                     llvm::ArrayRef<clang::Expr *> Values = {});
  void addClause(const Clause &C);
  clang::Expr *createInteger(int64_t Value) const;
  clang::Expr *createString(llvm::StringRef Text) const;
  clang::Stmt *prependMarkerCalls(clang::Stmt *S) const;

  clang::ASTContext &Context;
  clang::FunctionDecl *Callee;
  unsigned TaggedLoopCount = 0;
  /// The tag of the loop being annotated.
  unsigned Tag = 0;
  clang::SourceLocation LoopLoc;
  llvm::SmallVector<clang::Stmt *> Calls;
};

bool isMarkerCall(const clang::Stmt *S);

} // namespace tessera

#endif
