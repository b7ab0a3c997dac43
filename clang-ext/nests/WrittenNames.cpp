#include "clang-ext/nests/WrittenNames.h"
#include "polyhedral/directives/Format.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

using namespace clang;

namespace tessera {

void WrittenNames::startDirective(WrittenDirective &D) {
  Table.startDirective();
  IdLocations.emplace_back();
  for (StringRef Field : {field::Ids, field::TileIds})
    for (const Argument &Id : D.getArguments(Field))
      IdLocations.back().push_back(Id.Loc);
}

std::string WrittenNames::getPreferredName(const LoopNode &Loop) const {
  for (const LoopName &Name : llvm::reverse(Table.getNames(Loop.Label.Id)))
    if (Name.isId())
      return Name.Text;
  return Loop.Label.Counter;
}

LoopIdList WrittenNames::findLoops(StringRef Name,
                                   ArrayRef<LoopNode *> Candidates) const {
  return Table.findLoops(Name, collectLoopIds(Candidates));
}

void WrittenNames::reportUnknown(const Argument &Name,
                                 ArrayRef<LoopNode *> Candidates) const {
  llvm::SmallSetVector<StringRef, 8> KnownNames;
  for (const LoopNode *Loop : Candidates) {
    if (!Loop->Label.Counter.empty())
      KnownNames.insert(Loop->Label.Counter);
    for (const LoopName &Known : Table.getNames(Loop->Label.Id))
      if (Known.isId())
        KnownNames.insert(Known.Text);
  }
  Report.reportUnknown(Name.Loc, "loop", Name.Name, KnownNames.getArrayRef());
}

LoopIdList WrittenNames::resolveName(const Argument &Name,
                                     ArrayRef<LoopNode *> Candidates) const {
  LoopIdList Ids = findLoops(Name.Name, Candidates);
  if (Ids.empty())
    reportUnknown(Name, Candidates);
  for (size_t Index = 1; Index < Ids.size(); ++Index) {
    const LoopNode &Earlier = findLoopById(Candidates, Ids[Index - 1]);
    const LoopNode &Later = findLoopById(Candidates, Ids[Index]);
    if (areEquivalent(Earlier, Later))
      continue;
    Report.error(Name.Loc, "loop name '%0' is ambiguous; name the loop that "
                           "you mean with '#pragma tessera id(...)'")
        << Name.Name;
    for (const LoopNode *Loop : {&Earlier, &Later})
      Report.note(Loop->Label.Loc, "this loop is called '%0'") << Name.Name;
    return {};
  }
  return Ids;
}

bool WrittenNames::checkIdsUnique(LoopForest &Roots) const {
  llvm::StringMap<std::pair<const LoopNode *, SourceLocation>> FirstUses;
  for (const LoopNode *Loop : collectLoops(Roots)) {
    for (const LoopName &Name : Table.getNames(Loop->Label.Id)) {
      if (!Name.isId())
        continue;
      SourceLocation Loc = IdLocations[Name.DirectiveNumber - 1][Name.IdIndex];
      auto [Owner, FirstLoc] =
          FirstUses.try_emplace(Name.Text, Loop, Loc).first->second;
      // One clause may name several equivalent loops.
      if (Owner == Loop || FirstLoc == Loc)
        continue;
      Report.error(Loc, "the name '%0' is given to two loops") << Name.Text;
      Report.note(FirstLoc, "it is also given here");
      return false;
    }
  }
  return true;
}

} // namespace tessera
