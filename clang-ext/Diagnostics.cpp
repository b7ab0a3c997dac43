#include "clang-ext/Diagnostics.h"

using namespace clang;

namespace tessera {

DiagnosticBuilder Reporter::report(DiagnosticIDs::Level Level,
                                   SourceLocation Loc, StringRef Format) const {
  return Engine.Report(
      Loc, Engine.getDiagnosticIDs()->getCustomDiagID(Level, Format));
}

void Reporter::reportUnknown(SourceLocation Loc, const Twine &Category,
                             StringRef Word, ArrayRef<StringRef> Known) const {
  if (StringRef Nearest = findNearestWord(Word, Known); !Nearest.empty())
    error(Loc, "unknown %0 '%1'; did you mean '%2'?")
        << Category.str() << Word << Nearest
        << FixItHint::CreateReplacement(Loc, Nearest);
  else
    error(Loc, "unknown %0 '%1'%select{; expected %3|}2")
        << Category.str() << Word << Known.empty() << formatAlternatives(Known);
}

StringRef findNearestWord(StringRef Word, ArrayRef<StringRef> Known) {
  StringRef Nearest;
  unsigned MinDistance = Word.size() < 4 ? 1 : Word.size() < 9 ? 2 : 3;
  bool Tied = false;
  for (StringRef Candidate : Known) {
    unsigned Distance = Word.edit_distance_insensitive(Candidate);
    if (Word.size() >= 4 && Candidate.starts_with(Word))
      Distance = Candidate.size() - Word.size() <= 3 ? 1 : 2;
    if (Distance == 2 && std::ranges::is_permutation(Word, Candidate))
      Distance = 1;
    if (Distance > MinDistance || Distance >= Word.size() ||
        Candidate == Nearest)
      continue;
    Tied = Distance == MinDistance && !Nearest.empty();
    Nearest = Candidate;
    MinDistance = Distance;
  }
  return Tied ? StringRef() : Nearest;
}

std::string formatAlternatives(ArrayRef<StringRef> Words) {
  std::string Text;
  for (auto [Index, Word] : llvm::enumerate(Words)) {
    if (Index > 0)
      Text += Index + 1 == Words.size() ? " or " : ", ";
    Text += ("'" + Word + "'").str();
  }
  return Text;
}

} // namespace tessera
