#include "clang-ext/nests/LoopTree.h"
#include "clang-ext/nests/LoopSyntax.h"
#include "clang/AST/Decl.h"
#include "clang/AST/Stmt.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace clang;

namespace tessera {

LoopNode describeLoop(Stmt *Loop, unsigned Id, const ASTContext &Context) {
  LoopNode Node;
  Node.Range = Loop->getSourceRange();
  Node.Label.Id = Id;
  Node.Label.Loc = Loop->getBeginLoc();
  if (const ValueDecl *Counter = findCounter(Loop))
    Node.Label.Counter = Counter->getName();
  Node.Label.Bounds = formatBounds(Loop, Context);
  return Node;
}

LoopList collectLoops(LoopForest &Roots) {
  LoopList Loops;
  for (LoopNode &Root : Roots) {
    Loops.push_back(&Root);
    Loops.append(collectLoops(Root.Inner));
  }
  return Loops;
}

LoopIdList collectLoopIds(ArrayRef<LoopNode *> Loops) {
  LoopIdList Ids;
  for (const LoopNode *Loop : Loops)
    Ids.push_back(Loop->Label.Id);
  return Ids;
}

LoopNode &findLoopById(ArrayRef<LoopNode *> Loops, unsigned Id) {
  return **llvm::find_if(
      Loops, [&](const LoopNode *Loop) { return Loop->Label.Id == Id; });
}

bool encloses(const LoopNode &Outer, const LoopNode &Inner) {
  return llvm::any_of(Outer.Inner, [&](const LoopNode &Child) {
    return &Child == &Inner || encloses(Child, Inner);
  });
}

LoopForest &findSiblings(const LoopNode &Loop, LoopForest &Roots) {
  for (LoopNode &Root : Roots)
    if (encloses(Root, Loop))
      return findSiblings(Loop, Root.Inner);
  return Roots;
}

static bool haveSameBounds(const LoopLabel &A, const LoopLabel &B) {
  return A.Loc == B.Loc || (!A.Bounds.empty() && A.Bounds == B.Bounds);
}

bool areEquivalent(const LoopNode &Earlier, const LoopNode &Later) {
  return haveSameBounds(Earlier.Label, Later.Label) &&
         !encloses(Earlier, Later);
}

void mergeEquivalentLoops(ArrayRef<LoopNode *> Path) {
  auto IsEquivalent = [&](const LoopNode &Loop) {
    return llvm::any_of(Path, [&](const LoopNode *PathLoop) {
      return !Loop.Label.Counter.empty() &&
             Loop.Label.Counter == PathLoop->Label.Counter &&
             haveSameBounds(Loop.Label, PathLoop->Label);
    });
  };
  LoopNode &Root = *Path.front();
  llvm::SmallPtrSet<const LoopNode *, 4> EquivalentLoops;
  for (LoopNode *Loop : collectLoops(Root.Inner))
    if (!encloses(*Loop, *Path.back()) && Loop != Path.back() &&
        !encloses(*Path.back(), *Loop) && IsEquivalent(*Loop))
      EquivalentLoops.insert(Loop);

  // Inner loops first, since moving a loop moves those inside it.
  LoopList Loops = collectLoops(Root.Inner);
  Loops.insert(Loops.begin(), &Root);
  LoopForest Kept;
  for (LoopNode *Loop : llvm::reverse(Loops)) {
    for (LoopNode &Inner : Loop->Inner) {
      if (!EquivalentLoops.contains(&Inner)) {
        Kept.push_back(std::move(Inner));
        continue;
      }
      if (Inner.IsBodyStatement)
        Loop->OtherStatements.push_back(Inner.Range);
      for (LoopNode &Hoisted : Inner.Inner) {
        Hoisted.IsBodyStatement = false;
        Kept.push_back(std::move(Hoisted));
      }
    }
    Loop->Inner = std::exchange(Kept, {});
  }
}

} // namespace tessera
