#include "polyhedral/directives/LoopNames.h"

using namespace llvm;

namespace tessera {

void LoopNames::addCounter(unsigned Loop, StringRef Text) {
  Names[Loop].push_back({Text.str()});
}

void LoopNames::addId(unsigned Loop, StringRef Text, unsigned IdIndex) {
  Names[Loop].push_back({Text.str(), DirectiveNumber, IdIndex});
}

void LoopNames::eraseId(unsigned Loop, StringRef Text) {
  std::erase_if(Names[Loop], [&](const LoopName &Name) {
    return Name.isId() && Name.Text == Text;
  });
}

void LoopNames::copyNames(unsigned From, unsigned To) {
  if (From != To)
    append_range(Names[To], getNames(From));
}

void LoopNames::moveNames(unsigned From, unsigned To) {
  copyNames(From, To);
  if (From != To)
    Names.erase(From);
}

ArrayRef<LoopName> LoopNames::getNames(unsigned Loop) const {
  auto Found = Names.find(Loop);
  return Found == Names.end() ? ArrayRef<LoopName>() : ArrayRef(Found->second);
}

int LoopNames::getRank(unsigned Loop, StringRef Text) const {
  int Rank = -1;
  for (const LoopName &Name : getNames(Loop))
    if (Name.Text == Text)
      Rank = std::max(Rank, static_cast<int>(Name.DirectiveNumber));
  return Rank;
}

LoopIdList LoopNames::findHighestRanked(StringRef Text,
                                        ArrayRef<unsigned> Candidates,
                                        int MaxRank) const {
  LoopIdList Loops;
  int HighestRank = 0;
  for (unsigned Loop : Candidates) {
    int Rank = std::min(getRank(Loop, Text), MaxRank);
    if (Rank > HighestRank) {
      HighestRank = Rank;
      Loops.clear();
    }
    if (Rank == HighestRank)
      Loops.push_back(Loop);
  }
  return Loops;
}

LoopIdList LoopNames::findLoops(StringRef Text,
                                ArrayRef<unsigned> Candidates) const {
  return findHighestRanked(Text, Candidates, 1);
}

LoopIdList LoopNames::findLatestLoops(StringRef Text,
                                      ArrayRef<unsigned> Candidates) const {
  return findHighestRanked(Text, Candidates, std::numeric_limits<int>::max());
}

} // namespace tessera
