#include "clang-ext/driver/Flags.h"
#include "clang-ext/Diagnostics.h"
#include "clang-ext/driver/FlagTable.h"
#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"

using namespace clang;

namespace tessera {

/// Also matches a misspelt `-fpolly`. No flag of Clang's has these prefixes.
static bool isTesseraFlag(StringRef Arg) {
  return Arg.starts_with("-fpol") || Arg.starts_with("-fno-pol");
}

namespace {
class FlagParser {
public:
  FlagParser(Flags &Result, DiagnosticsEngine &Diags)
      : Result(Result), Diags(Diags), Table(createFlagTable(Result.Opts)) {}

  void parseTesseraFlag(StringRef Arg) {
    StringRef Text = Arg;
    bool Negated = Text.consume_front("-fno-");
    parse(Arg, Negated ? Text : Text.drop_front(2), Negated);
  }

  /// False if `Arg`, which follows -mllvm, is not one of Polly's.
  bool parsePollyOption(StringRef Arg) {
    StringRef Text = Arg.ltrim('-');
    if (!Text.starts_with("polly"))
      return false;
    parse(Arg, Text, /*Negated=*/false);
    return true;
  }

private:
  /// `Text` is the end of `Arg`, from "polly" on.
  void parse(StringRef Arg, StringRef Text, bool Negated) {
    auto [Name, Value] = Text.split('=');
    bool HasValue = Name != Text;
    auto Found = llvm::find_if(
        Table, [Name](const Flag &Entry) { return Entry.Name == Name; });
    if (Found == Table.end() && llvm::cl::getRegisteredOptions().contains(Name))
      Result.Ignored.push_back(Arg.str());
    else if (Found == Table.end())
      reportUnknown(Arg, Text, Name);
    else if (Negated && (HasValue || !Found->Value.isSwitch()))
      Reporter(Diags).error({}, "invalid argument '%0': only a switch has a "
                                "'-fno-' form, which takes no value")
          << Arg;
    else if (Found->Value.isSwitch() && !HasValue)
      store(*Found, Arg, Negated ? "false" : "true");
    else
      store(*Found, Arg, Value);
  }

  void store(const Flag &Entry, StringRef Arg, StringRef Value) {
    if (Entry.Value.Store(Value))
      Result.CanonicalArgs.push_back(("-f" + Entry.Name + "=" + Value).str());
    else
      Reporter(Diags).error({}, "%select{invalid value '%1'|missing value}0 in "
                                "'%2'; expected %3")
          << Value.empty() << Value << Arg << Entry.Value.Expected;
  }

  void reportUnknown(StringRef Arg, StringRef Text, StringRef Name) {
    SmallVector<StringRef> Names;
    for (const Flag &Entry : Table)
      Names.push_back(Entry.Name);
    StringRef Nearest = findNearestWord(Name, Names);
    if (Nearest.empty())
      Diags.Report(diag::err_drv_unknown_argument) << Arg;
    else
      Diags.Report(diag::err_drv_unknown_argument_with_suggestion)
          << Arg
          << (Arg.drop_back(Text.size()) + Nearest + Text.substr(Name.size()))
                 .str();
  }

  Flags &Result;
  DiagnosticsEngine &Diags;
  std::vector<Flag> Table;
};
} // namespace

Flags extractFlags(SmallVectorImpl<const char *> &Argv, unsigned Visibility,
                   DiagnosticsEngine &Diags) {
  Flags Result;
  SmallVector<const char *> Args(llvm::drop_begin(Argv));
  // Option parsing is measurable on a small file, so stop at the last
  // candidate.
  while (!Args.empty() && !StringRef(Args.back()).contains("pol"))
    Args.pop_back();
  if (Args.empty())
    return Result;

  FlagParser Parser(Result, Diags);
  // Clang's option table distinguishes a flag from another option's value, as
  // in `-o -fpolly`. An unknown flag would cause a linear search of the table.
  std::ranges::replace_if(Args, isTesseraFlag, "-w");
  unsigned MissingIndex = 0, MissingCount = 0;
  llvm::opt::InputArgList Parsed = getDriverOptTable().ParseArgs(
      Args, MissingIndex, MissingCount, llvm::opt::Visibility(Visibility));

  llvm::SmallDenseSet<const char **> Extracted;
  for (const llvm::opt::Arg *Arg : Parsed) {
    const char **First = &Argv[Arg->getIndex() + 1];
    if (isTesseraFlag(*First)) {
      Parser.parseTesseraFlag(*First);
      Extracted.insert(First);
    } else if (Arg->getOption().matches(options::OPT_mllvm) &&
               Parser.parsePollyOption(Arg->getValue())) {
      Extracted.insert(First);
      if (StringRef(*First) == "-mllvm")
        Extracted.insert(First + 1);
    }
  }

  SmallVector<const char *> Kept;
  for (const char *&Arg : Argv)
    if (!Extracted.contains(&Arg))
      Kept.push_back(Arg);
  Argv = std::move(Kept);
  return Result;
}

void printFlagHelp(llvm::raw_ostream &Out) {
  constexpr unsigned HelpColumn = 26;
  Options Unused;
  Out << "\nTESSERA OPTIONS:\n";
  for (const Flag &Entry : createFlagTable(Unused)) {
    if (Entry.Value.isSwitch())
      Out << "  -f[no-]" << Entry.Name;
    else
      Out << "  -f" << Entry.Name << '=' << Entry.Value.Placeholder;
    (Out << '\n').indent(HelpColumn) << Entry.Help << '\n';
  }
  Out << "\nEach -fpolly... is also accepted as -mllvm -polly...\n";
}

void printFlagCompletions(StringRef TypedWords, llvm::raw_ostream &Out) {
  SmallVector<StringRef> Words;
  TypedWords.split(Words, ',');
  StringRef Last = Words.back();
  // The shell passes `-flag=value` as two words.
  auto [FlagName, Value] = Last.split('=');
  if (Words.size() > 1 && Words.end()[-2].ends_with("=")) {
    FlagName = Words.end()[-2].drop_back();
    Value = Last;
  }

  Options Unused;
  for (const Flag &Entry : createFlagTable(Unused)) {
    std::string PositiveForm = ("-f" + Entry.Name).str();
    if (FlagName != Last) {
      for (StringRef Choice : Entry.Value.Choices)
        if (FlagName == PositiveForm && Choice.starts_with(Value))
          Out << Choice << '\n';
      continue;
    }
    SmallVector<std::string> Forms{PositiveForm + "="};
    if (Entry.Value.isSwitch())
      Forms = {PositiveForm, ("-fno-" + Entry.Name).str()};
    for (StringRef Form : Forms)
      if (!Last.empty() && Form.starts_with(Last))
        Out << Form << '\t' << Entry.Help << '\n';
  }
}

} // namespace tessera
