// The shape of a nest between two directives.
#ifndef TESSERA_CLANG_EXT_NESTS_LOOPTREE_H
#define TESSERA_CLANG_EXT_NESTS_LOOPTREE_H

#include "polyhedral/directives/LoopNames.h"
#include "clang/Basic/SourceLocation.h"

namespace clang {
class ASTContext;
class Stmt;
} // namespace clang

namespace tessera {

/// The properties that move with a loop in an interchange.
struct LoopLabel {
  /// The key of its names in `LoopNames`.
  unsigned Id = 0;
  clang::SourceLocation Loc;
  std::string Counter;
  /// From `formatBounds`.
  std::string Bounds;
};

struct LoopNode;
using LoopForest = std::vector<LoopNode>;
using LoopList = llvm::SmallVector<LoopNode *>;

struct LoopNode {
  LoopLabel Label;
  /// The loop's source range, which orders it among its sibling statements.
  clang::SourceRange Range;
  /// Shared by siblings that no condition separates.
  const clang::Stmt *Block = nullptr;
  /// Whether it is a whole statement of its parent's body, not a part of one.
  bool IsBodyStatement = false;
  /// The statements of the body that are not in `Inner`.
  std::vector<clang::SourceRange> OtherStatements;
  LoopForest Inner;
  /// The middle-end chooses the structure of this subtree, so only names are
  /// known.
  bool HasUnknownShape = false;
  /// While it is among the later loops of a block: the index of the source loop
  /// that it results from.
  unsigned SiblingIndex = 0;
};

/// Returns a node for `Loop` with an empty body.
LoopNode describeLoop(clang::Stmt *Loop, unsigned Id,
                      const clang::ASTContext &Context);

/// In preorder.
LoopList collectLoops(LoopForest &Roots);
LoopIdList collectLoopIds(llvm::ArrayRef<LoopNode *> Loops);
/// `Loops` must contain `Id`.
LoopNode &findLoopById(llvm::ArrayRef<LoopNode *> Loops, unsigned Id);

/// Whether the loops count as one when they have the same name.
bool areEquivalent(const LoopNode &Earlier, const LoopNode &Later);

/// Merges into each loop of `Path`, a nest listed outermost first, the loops
/// outside `Path` with the same counter and bounds. Invalidates all pointers in
/// `Path` except the first.
void mergeEquivalentLoops(llvm::ArrayRef<LoopNode *> Path);
bool encloses(const LoopNode &Outer, const LoopNode &Inner);

/// The list that holds `Loop`, which is somewhere in `Roots`.
LoopForest &findSiblings(const LoopNode &Loop, LoopForest &Roots);

} // namespace tessera

#endif
