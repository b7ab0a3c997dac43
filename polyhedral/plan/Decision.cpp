#include "polyhedral/plan/Decision.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tessera {

static constexpr size_t IndentWidth = 2;

static void printDecisions(ArrayRef<Decision> Decisions, size_t Depth,
                           raw_ostream &Out) {
  for (const Decision &D : Decisions) {
    Out.indent(Depth * IndentWidth) << D.Strategy << ' ' << D.LoopId;
    for (const auto &[Name, Value] : D.Values)
      Out << ' ' << Name << '=' << Value;
    Out << '\n';
    printDecisions(D.Children, Depth + 1, Out);
  }
}

std::string printDecisions(ArrayRef<Decision> Decisions) {
  std::string Text;
  raw_string_ostream Out(Text);
  printDecisions(Decisions, 0, Out);
  return Text;
}

static std::optional<Decision> parseDecision(StringRef Line) {
  SmallVector<StringRef> Words;
  SplitString(Line, Words);
  Decision D;
  if (Words.size() < 2 || !to_integer(Words[1], D.LoopId, 10))
    return std::nullopt;
  D.Strategy = Words[0];
  for (StringRef Word : drop_begin(Words, 2))
    if (auto [Name, Value] = Word.split('=');
        !to_integer(Value, D.Values[Name.str()], 10))
      return std::nullopt;
  return D;
}

Result<std::vector<Decision>> parseDecisions(StringRef Text) {
  std::vector<Decision> Decisions;
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n');
  for (auto [Index, Line] : enumerate(Lines)) {
    if (Line.empty())
      continue;
    std::vector<Decision> *Siblings = &Decisions;
    StringRef Rest = Line;
    while (!Siblings->empty() &&
           Rest.consume_front(std::string(IndentWidth, ' ')))
      Siblings = &Siblings->back().Children;
    std::optional<Decision> D = parseDecision(Rest);
    if (!D || Rest.starts_with(' '))
      return reject(RejectKind::Unsupported,
                    "line " + Twine(Index + 1) + " is not a decision: " + Line);
    Siblings->push_back(std::move(*D));
  }
  return Decisions;
}

} // namespace tessera
