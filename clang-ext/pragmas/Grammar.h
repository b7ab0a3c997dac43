// The clauses of each directive, and a directive as it was written.
#ifndef TESSERA_CLANG_EXT_PRAGMAS_GRAMMAR_H
#define TESSERA_CLANG_EXT_PRAGMAS_GRAMMAR_H

#include "polyhedral/directives/Directive.h"
#include "clang/Basic/SourceLocation.h"

namespace clang {
class Expr;
} // namespace clang

namespace tessera {

enum class ArgumentKind : uint8_t { None, Name, Number, Array, Word, Ignored };

struct ClauseSyntax {
  llvm::StringRef Spelling;
  ArgumentKind ArgKind = ArgumentKind::None;
  bool IsVariadic = false;
  /// The metadata field. Empty if the clause only states the default.
  llvm::StringRef Field;
  /// The only argument that an `ArgumentKind::Word` clause takes.
  llvm::StringRef Word;
  /// Accepted from other compilers' sources, and never suggested.
  bool IsCompatibilityOnly = false;
};

/// The clauses of `Kind`, including `loop`, which precedes the directive's
/// name.
llvm::SmallVector<const ClauseSyntax *> getClauses(DirectiveKind Kind);
/// Null if `Kind` has no such clause.
const ClauseSyntax *findClause(DirectiveKind Kind, llvm::StringRef Spelling);

struct Argument {
  clang::SourceLocation Loc;
  /// The name of a loop or an array.
  std::string Name;
  int64_t Number = 0;
  /// The object that holds a packed array, and its size as in `ArrayMarker`.
  clang::Expr *Object = nullptr;
  uint64_t ObjectSize = 0;
  /// The start of the statement that a `split_at` index refers to.
  clang::SourceLocation Statement;
};

struct Clause {
  const ClauseSyntax *Syntax = nullptr;
  clang::SourceLocation Loc;
  std::vector<Argument> Arguments;
};

struct WrittenDirective {
  DirectiveKind Kind = DirectiveKind::Keep;
  clang::SourceLocation Loc;
  std::vector<Clause> Clauses;

  /// The clause that fills `Field` of the metadata, or null.
  Clause *find(llvm::StringRef Field);
  /// The arguments of the clause for `Field`, or an empty list.
  llvm::MutableArrayRef<Argument> getArguments(llvm::StringRef Field);
};

} // namespace tessera

#endif
