#include "polyhedral/directives/LoopSelector.h"

using namespace llvm;

namespace tessera {

using enum SelectionError::KindType;

static std::unexpected<SelectionError> failSelection(SelectionError Error) {
  return std::unexpected(std::move(Error));
}

LoopSelection LoopSelector::selectTargets(ArrayRef<std::string> Given) const {
  if (Given.empty()) {
    if (!Outline.contains(Outline.Subject))
      return failSelection({MissingSubject});
    return LoopIdList{Outline.Subject};
  }
  LoopIdList Loops =
      Names.findLatestLoops(Given.front(), Outline.getLoopsInScope());
  if (Loops.empty())
    return failSelection({UnknownName, Given.front()});
  return Loops;
}

LoopSelection LoopSelector::selectByNames(ArrayRef<std::string> Given) const {
  SmallVector<LoopIdList> Groups;
  for (const std::string &Name : Given) {
    LoopSelection Group = selectTargets(Name);
    if (!Group)
      return Group;
    Groups.push_back(*Group);
  }
  LoopIdList Band;
  size_t MaxDepth = 0;
  for (unsigned Innermost : Outline.getLoopsInScope()) {
    LoopIdList Path = Outline.getPathTo(Innermost);
    LoopIdList OnPath;
    for (const LoopIdList &Group : Groups)
      copy_if(Path, std::back_inserter(OnPath),
              [&](unsigned Id) { return is_contained(Group, Id); });
    if (OnPath.size() == Groups.size() && Path.size() > MaxDepth) {
      MaxDepth = Path.size();
      Band = OnPath;
    }
  }
  if (Band.empty())
    return failSelection({NotNested});
  return Band;
}

LoopSelection LoopSelector::selectBand(ArrayRef<std::string> Given,
                                       size_t Count) const {
  if (Given.size() >= Count)
    return selectByNames(Given);
  LoopSelection Targets = selectTargets(Given);
  if (!Targets)
    return Targets;
  LoopIdList Band;
  for (unsigned Id : *Targets)
    if (LoopIdList Path = Outline.findDeepestPath(Id);
        Path.size() > Band.size())
      Band = Path;
  if (Band.size() < Count)
    return failSelection(
        {.Kind = TooShallow, .RequiredDepth = Count, .Depth = Band.size()});
  Band.truncate(Count);
  return Band;
}

LoopSelection LoopSelector::selectSiblings(ArrayRef<std::string> Given) const {
  LoopSelection Targets = selectTargets(Given);
  if (!Targets)
    return Targets;
  LoopIdList Loops{Targets->front()};
  if (Given.size() < 2) {
    for (unsigned Id : Outline.findLaterSiblings(Loops.front()))
      if (Loops.size() < 2 || is_contained(*Targets, Id))
        Loops.push_back(Id);
    if (Loops.size() < 2)
      return failSelection({NoLaterSibling});
    return Loops;
  }
  for (const std::string &Name : Given.drop_front()) {
    LoopIdList Found =
        Names.findLoops(Name, Outline.findLaterSiblings(Loops.back()));
    if (Found.empty())
      return failSelection({NotLaterSibling, Name, Loops.size()});
    Loops.push_back(Found.front());
  }
  return Loops;
}

LoopSelection LoopSelector::selectLoops(const Directive &D) const {
  if (D.Kind == DirectiveKind::Tile && !D.Sizes.empty())
    return selectBand(D.Loops, D.Sizes.size());
  if (D.Kind == DirectiveKind::Interchange)
    return selectByNames(D.Permutation);
  if (D.Kind == DirectiveKind::Skew)
    return selectBand(D.Loops, 2);
  if (D.Kind == DirectiveKind::Fuse)
    return selectSiblings(D.Loops);
  LoopSelection Targets = selectTargets(D.Loops);
  // The indices of `split_at` count the statements of one loop.
  if (Targets && (D.Kind == DirectiveKind::Tile || !D.SplitAt.empty()))
    Targets->truncate(1);
  return Targets;
}

} // namespace tessera
