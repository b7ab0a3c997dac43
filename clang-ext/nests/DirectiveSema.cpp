#include "clang-ext/nests/DirectiveSema.h"
#include "clang-ext/nests/LoopTreeEditor.h"
#include "polyhedral/directives/Format.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace tessera {

/// Returns the fields of `D` that decide which loops it selects and produces.
static Directive convertDirective(WrittenDirective &D) {
  auto GetNames = [&](StringRef Field) {
    std::vector<std::string> Names;
    for (const Argument &Name : D.getArguments(Field))
      Names.push_back(Name.Name);
    return Names;
  };
  Directive Converted{.Kind = D.Kind,
                      .Loops = GetNames(field::Loops),
                      .Ids = GetNames(field::Ids),
                      .TileIds = GetNames(field::TileIds),
                      .Permutation = GetNames(field::Permutation)};
  for (const Argument &Size : D.getArguments(field::Sizes))
    Converted.Sizes.push_back(Size.Number);
  // The statements have no debug locations yet.
  Converted.SplitAt.resize(D.getArguments(field::SplitAt).size());
  return Converted;
}

namespace {
/// Checks one directive. A method returns false, or an empty list, after
/// reporting an error.
class DirectiveSema {
public:
  DirectiveSema(WrittenDirective &D, LoopForest &Roots, LoopForest &LaterLoops,
                WrittenNames &Names, const ASTContext &Context)
      : D(D), Roots(Roots), LaterLoops(LaterLoops), Names(Names),
        Given(D.getArguments(field::Loops)), Ids(D.getArguments(field::Ids)),
        Sources(Context.getSourceManager()), Report(Context.getDiagnostics()),
        Editor(D, Roots, LaterLoops, Names, Sources),
        Outline(Editor.getOutline()), Selector(Outline, Names.getTable()) {}

  bool check() {
    using enum DirectiveKind;
    Names.startDirective(D);
    bool NeedsShape = llvm::is_contained(
        {Tile, Interchange, UnrollAndJam, Skew, Fuse}, D.Kind);
    if (NeedsShape && llvm::any_of(collectLoops(Roots),
                                   std::mem_fn(&LoopNode::HasUnknownShape)))
      return checkNamesOnly();
    if (!checkClauses())
      return false;
    Directive Converted = convertDirective(D);
    LoopIdList Loops = checkSelection(Selector.selectLoops(Converted));
    if (Loops.empty() || !checkSplits(Loops.front()))
      return false;
    auto Applied = applyToLoops(Converted, Loops, Editor, Names.getTable());
    if (!Applied)
      reportSelectionError(Applied.error());
    return Applied && Names.checkIdsUnique(Roots);
  }

private:
  bool checkClauses() {
    switch (D.Kind) {
    case DirectiveKind::Tile:
      return checkTile();
    case DirectiveKind::Interchange:
      return checkInterchange();
    case DirectiveKind::Unroll: {
      bool HasLoop = checkSingleName();
      return checkIdsOfUnrolling(1) && HasLoop;
    }
    case DirectiveKind::UnrollAndJam:
      return checkUnrollAndJam();
    case DirectiveKind::Skew:
      return Given.size() > 1 ? !checkBand(2).empty() : checkSingleName();
    case DirectiveKind::Fuse:
      return checkNames(Given.take_front());
    default:
      return checkSingleName();
    }
  }

  bool checkNamesOnly() {
    LoopList Loops = collectLoops(Roots);
    for (LoopNode &Sibling : LaterLoops)
      Loops.push_back(&Sibling);
    for (StringRef Field : {field::Loops, field::Permutation})
      for (const Argument &Name : D.getArguments(Field))
        if (Names.findLoops(Name.Name, Loops).empty())
          return !Names.resolveName(Name, Loops).empty();
    if (D.Kind == DirectiveKind::Interchange && !D.find(field::Permutation) &&
        !addSwap(Given))
      return false;
    unsigned IdIndex = 0;
    for (StringRef Field : {field::Ids, field::TileIds})
      for (const Argument &Id : D.getArguments(Field))
        Names.getTable().addId(Outline.Subject, Id.Name, IdIndex++);
    return true;
  }

  void reportSelectionError(const SelectionError &Error) {
    switch (Error.Kind) {
    case SelectionError::MissingSubject:
      llvm_unreachable("the subject is the first root");
    case SelectionError::UnknownName:
      Names.resolveName({D.Loc, Error.Name}, collectLoops(Roots));
      break;
    case SelectionError::TooShallow:
      Report.error(D.Loc, "'%0' needs %1 nested loops, but there "
                          "%plural{1:is|:are}2 only %2")
          << getSpelling(D.Kind) << static_cast<unsigned>(Error.RequiredDepth)
          << static_cast<unsigned>(Error.Depth);
      break;
    case SelectionError::NotNested:
      Report.error(Given.empty() ? D.Loc : Given.front().Loc,
                   "the loops of '%0' must be nested in one another")
          << getSpelling(D.Kind);
      break;
    case SelectionError::NoLaterSibling:
      Report.error(D.Loc, "'fuse' needs a second loop after this one, in the "
                          "same block");
      break;
    case SelectionError::NotLaterSibling:
      if (const Argument &Name = Given[Error.NameIndex];
          !Names.resolveName(Name, Editor.collectAllLoops()).empty())
        Report.error(Name.Loc, "loop '%0' does not follow '%1' in one block")
            << Name.Name << Given[Error.NameIndex - 1].Name;
    }
  }

  LoopIdList checkSelection(const LoopSelection &Selected) {
    if (!Selected)
      reportSelectionError(Selected.error());
    return Selected.value_or(LoopIdList());
  }

  /// Checks that the clause for `Field`, if there is one, has `Count` names.
  bool checkCount(StringRef Field, size_t Count) {
    const Clause *C = D.find(Field);
    if (!C || C->Arguments.size() == Count)
      return true;
    Report.error(C->Loc, "'%0' has %1 name%s1, but needs %2")
        << C->Syntax->Spelling << static_cast<unsigned>(C->Arguments.size())
        << static_cast<unsigned>(Count);
    return false;
  }

  /// Checks that `Arguments` name different loops, each without ambiguity.
  bool checkNames(ArrayRef<Argument> Arguments) {
    SmallVector<LoopIdList> Groups;
    for (const Argument &Name : Arguments) {
      LoopIdList Group = Names.resolveName(Name, collectLoops(Roots));
      if (Group.empty())
        return false;
      if (llvm::is_contained(Groups, Group)) {
        Report.error(Name.Loc, "loop '%0' is listed twice") << Name.Name;
        return false;
      }
      Groups.push_back(Group);
    }
    return true;
  }

  bool checkSingleName() {
    return checkCount(field::Loops, 1) && checkNames(Given);
  }

  /// Returns the `Count` nested loops that `loop(...)` names or implies.
  LoopIdList checkBand(size_t Count) {
    if (!checkCount(field::Loops, Count) || !checkNames(Given))
      return {};
    return checkSelection(
        Selector.selectBand(convertDirective(D).Loops, Count));
  }

  bool checkIdsOfUnrolling(size_t Count) {
    const Clause *C = D.find(field::Ids);
    if (!C || D.find(field::Factor))
      return checkCount(field::Ids, Count);
    Report.error(C->Loc, "'full' leaves no loop for '%0' to name")
        << C->Syntax->Spelling;
    return false;
  }

  bool checkTile() {
    if (size_t Count = D.getArguments(field::Sizes).size())
      return !checkBand(Count).empty() && checkCount(field::Ids, Count) &&
             checkCount(field::TileIds, Count);
    for (StringRef Field : {field::Ids, field::TileIds}) {
      if (const Clause *C = D.find(Field)) {
        Report.error(C->Loc, "'%0' needs 'sizes(...)', without which Tessera "
                             "chooses the loops")
            << C->Syntax->Spelling;
        return false;
      }
    }
    return !checkBand(std::max<size_t>(Given.size(), 1)).empty();
  }

  /// Adds the implicit `permutation` clause to an `interchange` of two loops.
  bool addSwap(ArrayRef<Argument> Pair) {
    if (Pair.size() != 2 || Pair[0].Name.empty() || Pair[1].Name.empty()) {
      Report.error(D.Loc, "'interchange' needs 'permutation(...)', unless it "
                          "swaps two loops that have names");
      return false;
    }
    D.Clauses.push_back(
        {findClause(D.Kind, "permutation"), D.Loc, {Pair[1], Pair[0]}});
    return true;
  }

  bool checkInterchange() {
    size_t Count = !Given.empty() ? Given.size()
                   : D.find(field::Permutation)
                       ? D.getArguments(field::Permutation).size()
                       : 2;
    LoopIdList Band = checkBand(Count);
    if (Band.empty())
      return false;
    if (!D.find(field::Permutation)) {
      SmallVector<Argument> Pair;
      for (unsigned Id : Band)
        Pair.push_back({D.Loc, Names.getPreferredName(Editor.getLoop(Id))});
      if (!addSwap(Given.empty() ? ArrayRef(Pair) : Given))
        return false;
    }
    return checkCount(field::Permutation, Count) &&
           checkCount(field::Ids, Count) && checkPermutation(Band);
  }

  /// Checks that the `permutation` clause lists each loop of `Band` once.
  bool checkPermutation(ArrayRef<unsigned> Band) {
    LoopIdList Listed;
    for (const Argument &Name : D.getArguments(field::Permutation)) {
      LoopIdList Found = Names.getTable().findLoops(Name.Name, Band);
      if (Found.size() == 1 && !llvm::is_contained(Listed, Found.front())) {
        Listed.push_back(Found.front());
        continue;
      }
      if (Found.size() == 1)
        Report.error(Name.Loc, "loop '%0' is listed twice") << Name.Name;
      else if (!Names.resolveName(Name, collectLoops(Roots)).empty())
        Report.error(Name.Loc, "'%0' is not one of the %1 loops that are "
                               "interchanged; list them in 'loop(...)'")
            << Name.Name << static_cast<unsigned>(Band.size());
      return false;
    }
    return true;
  }

  bool checkUnrollAndJam() {
    if (!checkNames(Given))
      return false;
    LoopIdList Band = checkSelection(Selector.selectBand(
        convertDirective(D).Loops, std::max<size_t>(Given.size(), 2)));
    if (Band.empty())
      return false;
    // The ids name the unrolled loop and then the loops inside it.
    if (Given.size() <= 1)
      Band = Outline.findDeepestPath(Band.front());
    return checkIdsOfUnrolling(std::min(Ids.size(), Band.size()));
  }

  /// Sorts the splits, and finds where their statements begin.
  bool locateSplits(Clause &Splits, ArrayRef<SourceRange> Statements) {
    if (Statements.size() < 2) {
      Report.error(Splits.Loc, "'split_at' needs a loop whose body is two or "
                               "more statements of the source");
      return false;
    }
    llvm::sort(Splits.Arguments, [](const Argument &A, const Argument &B) {
      return A.Number < B.Number;
    });
    int64_t Previous = 0;
    for (Argument &Split : Splits.Arguments) {
      int64_t Index = Split.Number;
      if (Index < 1 || Index >= std::ssize(Statements))
        Report.error(Split.Loc, "cannot split before statement %0; the body "
                                "can be split at 1%plural{1:|: to %1}1")
            << Index << static_cast<unsigned>(Statements.size() - 1);
      else if (Index == Previous)
        Report.error(Split.Loc, "statement %0 is listed twice") << Index;
      else if (Sources.getExpansionLoc(Statements[Index].getBegin()) ==
               Sources.getExpansionLoc(Statements[Index - 1].getEnd()))
        Report.error(Split.Loc, "cannot split between statements that come "
                                "from one macro");
      else
        Split.Statement = Statements[Index].getBegin();
      if (Split.Statement.isInvalid())
        return false;
      Previous = Index;
    }
    return true;
  }

  /// Checks the `split_at` clause, if there is one, against the loop `Id`.
  bool checkSplits(unsigned Id) {
    Clause *Splits = D.find(field::SplitAt);
    return !Splits || (locateSplits(*Splits, Editor.collectStatements(
                                                 Editor.getLoop(Id))) &&
                       checkCount(field::Ids, Splits->Arguments.size() + 1));
  }

  WrittenDirective &D;
  LoopForest &Roots;
  LoopForest &LaterLoops;
  WrittenNames &Names;
  /// The arguments of `loop(...)`.
  ArrayRef<Argument> Given;
  ArrayRef<Argument> Ids;
  const SourceManager &Sources;
  Reporter Report;
  LoopTreeEditor Editor;
  /// Of the tree before the directive.
  LoopOutline Outline;
  LoopSelector Selector;
};
} // namespace

bool checkDirective(WrittenDirective &D, LoopForest &Roots,
                    LoopForest &LaterLoops, WrittenNames &Names,
                    const ASTContext &Context) {
  return DirectiveSema(D, Roots, LaterLoops, Names, Context).check();
}

} // namespace tessera
