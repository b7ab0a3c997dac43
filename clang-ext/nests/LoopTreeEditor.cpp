#include "clang-ext/nests/LoopTreeEditor.h"
#include "polyhedral/directives/Format.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/Sequence.h"

using namespace clang;

namespace tessera {

LoopList LoopTreeEditor::collectAllLoops() {
  LoopList Loops = collectLoops(Roots);
  Loops.append(collectLoops(LaterLoops));
  return Loops;
}

static void appendLoops(const LoopForest &Siblings, unsigned Depth,
                        bool IsInScope, LoopOutline &Outline) {
  for (const LoopNode &Loop : Siblings) {
    Outline.Loops.push_back({Loop.Label.Id, Depth, IsInScope, Loop.Block});
    appendLoops(Loop.Inner, Depth + 1, IsInScope, Outline);
  }
}

LoopOutline LoopTreeEditor::getOutline() {
  LoopOutline Outline{.Subject = Roots.front().Label.Id};
  appendLoops(Roots, 0, /*IsInScope=*/true, Outline);
  appendLoops(LaterLoops, 0, /*IsInScope=*/false, Outline);
  return Outline;
}

LoopIdList LoopTreeEditor::tile(ArrayRef<unsigned> Band, ArrayRef<int64_t>) {
  LoopNode &Outermost = getLoop(Band.front());
  LoopIdList Floors(Band.size());
  for (unsigned &Id : llvm::reverse(Floors)) {
    Id = Names.createLoopId();
    LoopNode Floor{{Id, D.Loc},
                   Outermost.Range,
                   Outermost.Block,
                   std::exchange(Outermost.IsBodyStatement, true)};
    Floor.Inner.push_back(std::move(Outermost));
    Outermost = std::move(Floor);
  }
  return Floors;
}

void LoopTreeEditor::tileAutomatically(unsigned Id) {
  getLoop(Id).HasUnknownShape = true;
}

void LoopTreeEditor::interchange(ArrayRef<unsigned> OldOrder,
                                 ArrayRef<unsigned> NewOrder) {
  LoopList Path;
  SmallVector<LoopLabel> Labels;
  for (auto [Old, New] : llvm::zip_equal(OldOrder, NewOrder)) {
    Path.push_back(&getLoop(Old));
    Labels.push_back(getLoop(New).Label);
  }
  for (auto [Loop, Label] : llvm::zip_equal(Path, Labels))
    Loop->Label = std::move(Label);
  mergeEquivalentLoops(Path);
}

void LoopTreeEditor::fuse(ArrayRef<unsigned> Loops) {
  LoopNode &Fused = getLoop(Loops.front());
  LoopForest &Siblings = findSiblings(Fused, Roots);
  for (unsigned Id : Loops.drop_front()) {
    LoopNode &Loop = getLoop(Id);
    llvm::append_range(Fused.OtherStatements, Loop.OtherStatements);
    Fused.HasUnknownShape |= Loop.HasUnknownShape;
    for (LoopNode &Inner : std::exchange(Loop.Inner, {}))
      Fused.Inner.push_back(std::move(Inner));
  }
  for (LoopForest *List : {&Siblings, &LaterLoops})
    llvm::erase_if(*List, [&](const LoopNode &Loop) {
      return llvm::is_contained(Loops.drop_front(), Loop.Label.Id);
    });
}

bool LoopTreeEditor::isBefore(SourceLocation A, SourceLocation B) const {
  return Sources.isBeforeInTranslationUnit(A, B);
}

std::vector<SourceRange>
LoopTreeEditor::collectStatements(const LoopNode &Loop) const {
  std::vector<SourceRange> Statements = Loop.OtherStatements;
  for (const LoopNode &Inner : Loop.Inner)
    if (Inner.IsBodyStatement)
      Statements.push_back(Inner.Range);
  llvm::stable_sort(Statements, [&](SourceRange A, SourceRange B) {
    return isBefore(A.getBegin(), B.getBegin());
  });
  return Statements;
}

std::map<unsigned, unsigned> LoopTreeEditor::distribute(unsigned Id) {
  LoopNode &Loop = getLoop(Id);
  ArrayRef<Argument> Splits = D.getArguments(field::SplitAt);
  std::map<unsigned, unsigned> PartIds{{0, Id}};
  if (Splits.empty()) {
    // The dependences decide the parts, so this loop represents them all.
    Loop.HasUnknownShape = true;
    for (unsigned Index :
         llvm::seq<unsigned>(D.getArguments(field::Ids).size()))
      PartIds[Index] = Id;
    return PartIds;
  }

  std::vector<SourceRange> Statements = collectStatements(Loop);
  LoopForest Parts;
  for (const Argument &Split : llvm::reverse(Splits)) {
    LoopNode Part{Loop.Label,
                  {Split.Statement, Loop.Range.getEnd()},
                  Loop.Block,
                  Loop.IsBodyStatement};
    Part.Label.Id = Names.createLoopId();
    PartIds[Splits.size() - Parts.size()] = Part.Label.Id;
    Loop.Range.setEnd(Statements[Split.Number - 1].getEnd());
    for (SourceRange Other : std::exchange(Loop.OtherStatements, {}))
      (isBefore(Other.getBegin(), Split.Statement) ? Loop : Part)
          .OtherStatements.push_back(Other);
    for (LoopNode &Inner : std::exchange(Loop.Inner, {}))
      (isBefore(Inner.Range.getBegin(), Split.Statement) ? Loop : Part)
          .Inner.push_back(std::move(Inner));
    Parts.insert(Parts.begin(), std::move(Part));
  }
  LoopForest &Siblings = findSiblings(Loop, Roots);
  Siblings.insert(Siblings.begin() + (&Loop - Siblings.data()) + 1,
                  Parts.begin(), Parts.end());
  return PartIds;
}

} // namespace tessera
