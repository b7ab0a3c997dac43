#include "clang-ext/nests/Nests.h"
#include "clang-ext/Diagnostics.h"
#include "clang-ext/nests/DirectiveSema.h"
#include "clang-ext/nests/LoopSyntax.h"
#include "clang-ext/nests/LoopTree.h"
#include "clang-ext/nests/MarkerCalls.h"
#include "clang-ext/pragmas/Attribute.h"
#include "polyhedral/directives/Format.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include <deque>

using namespace clang;

namespace tessera {

namespace {
/// A source loop and its state during checking.
struct FoundLoop : SourceLoop {
  /// Shared by the loops of one block.
  const Stmt *Block = nullptr;
  SmallVector<FoundLoop *> Inner;
  bool Valid = true;
  /// A directive can name it.
  bool InNest = false;

  /// It is a whole statement of the enclosing loop's body.
  bool IsBodyStatement = false;
  /// The loops that its directives have made of it. Empty once it is fused into
  /// an earlier loop.
  LoopForest Results;
};

/// The sibling list and the block that a loop found here belongs to.
struct SearchContext {
  SmallVector<FoundLoop *> *Siblings;
  const Stmt *Block;
};

class NestAnnotator {
public:
  explicit NestAnnotator(ASTContext &Context)
      : Context(Context), Report(Context.getDiagnostics()), Names(Report) {}

  void annotate(Stmt *Body) {
    processRegion(Body);
    if (Context.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    MarkerCallWriter Writer(Context);
    // Inner loops first: annotating an OpenMP loop moves its body.
    for (const FoundLoop &Loop : llvm::reverse(Loops))
      if (Loop.InNest)
        Writer.annotate(Loop);
  }

private:
  /// `Region` is emitted as one function, so no nest crosses its boundary.
  void processRegion(Stmt *Region) {
    SmallVector<FoundLoop *> Outermost;
    findLoops(Region, nullptr, {&Outermost, Region});
    checkLoops(Outermost, /*InNest=*/false);
  }

  void findLoops(Stmt *&S, AttributedStmt *Parent, SearchContext Where) {
    if (!S || isa<LambdaExpr>(S))
      return;
    if (auto *OpenMP = dyn_cast<OMPExecutableDirective>(S))
      return processOpenMP(*OpenMP);
    if (auto *Captured = dyn_cast<CapturedStmt>(S))
      return processRegion(Captured->getCapturedStmt());
    if (isLoop(S) && (hasDirective(Parent) || !runsOnce(S, Context))) {
      FoundLoop &Loop = addLoop(S, Parent, Where);
      Where = {&Loop.Inner, nullptr};
      return findLoops(getLoopBody(S), nullptr, Where);
    }
    bool Branches = !isa<CompoundStmt, AttributedStmt, LabelStmt, DoStmt>(S);
    for (Stmt *&Child : S->children())
      findLoops(Child, dyn_cast<AttributedStmt>(S),
                {Where.Siblings, Branches ? Child : Where.Block});
  }

  void processOpenMP(OMPExecutableDirective &OpenMP) {
    if (!OpenMP.hasAssociatedStmt())
      return;
    if (auto *OnLoops = dyn_cast<OMPLoopBasedDirective>(&OpenMP))
      OMPLoopBasedDirective::doForAllLoops(
          OpenMP.getRawStmt(), /*TryImperfectlyNestedLoops=*/true,
          OnLoops->getLoopsNumber(), [&](unsigned, Stmt *Loop) {
            OpenMPLoops[Loop] = OnLoops;
            return false;
          });
    processRegion(OpenMP.getRawStmt());
  }

  static bool hasDirective(const AttributedStmt *S) {
    return S && llvm::any_of(S->getAttrs(), isDirectiveAttribute);
  }

  FoundLoop &addLoop(Stmt *&S, AttributedStmt *Parent, SearchContext Where) {
    FoundLoop &Loop = Loops.emplace_back();
    Loop.Slot = &S;
    Loop.Attributes = Parent;
    Loop.Block = Where.Block;
    Where.Siblings->push_back(&Loop);
    if (!hasDirective(Parent))
      return Loop;
    for (const Attr *A : Parent->getAttrs()) {
      if (!isDirectiveAttribute(A))
        continue;
      std::optional<WrittenDirective> D = readAttribute(*A, Context);
      Loop.Valid &= D.has_value();
      if (D)
        Loop.Stack.insert(Loop.Stack.begin(), std::move(*D));
    }
    Loop.Valid &= checkStackSize(Loop);
    if (const OMPLoopBasedDirective *OpenMP = OpenMPLoops.lookup(S);
        OpenMP && Loop.Valid) {
      Loop.IsWorkshared = true;
      Loop.Valid = checkWorksharedLoop(Loop, *OpenMP);
    }
    return Loop;
  }

  bool checkStackSize(const FoundLoop &Loop) {
    if (Loop.Stack.size() <= limit::DirectivesOnLoop)
      return true;
    Report.error(Loop.Stack[limit::DirectivesOnLoop].Loc,
                 "a loop can have at most %0 directives")
        << limit::DirectivesOnLoop;
    return false;
  }

  bool checkWorksharedLoop(const FoundLoop &Loop,
                           const OMPLoopBasedDirective &OpenMP) {
    const WrittenDirective &D = Loop.Stack.front();
    StringRef Name = getOpenMPDirectiveName(OpenMP.getDirectiveKind(),
                                            Context.getLangOpts().OpenMP);
    if (!isa<OMPLoopDirective>(OpenMP))
      Report.error(D.Loc, "'%0' cannot apply to a loop that '#pragma omp %1' "
                          "replaces; state both steps in Tessera's directives")
          << getSpelling(D.Kind) << Name;
    else if (OpenMP.getLoopsNumber() > 1)
      Report.error(D.Loc, "'%0' cannot apply to a loop that '#pragma omp %1' "
                          "collapses; remove 'collapse', or move '%0' to a "
                          "loop further in")
          << getSpelling(D.Kind) << Name;
    else if (OpenMP.getRawStmt() != Loop.Attributes)
      Report.error(D.Loc, "'%0' must come right after '#pragma omp %1', with "
                          "no braces between them")
          << getSpelling(D.Kind) << Name;
    else
      return true;
    Report.note(OpenMP.getBeginLoc(), "the OpenMP directive is here");
    return false;
  }

  /// Applies all the directives in `Siblings`, which sets their `Results`.
  /// False if one is in error: outer ones are then left unchecked.
  bool checkLoops(ArrayRef<FoundLoop *> Siblings, bool InNest) {
    bool Valid = true;
    while (!Siblings.empty()) {
      FoundLoop &Loop = *Siblings.consume_front();
      Loop.InNest = InNest || !Loop.Stack.empty();
      bool OtherLoopsValid = checkBody(Loop);
      ArrayRef<FoundLoop *> Later = Siblings.take_while(
          [&](const FoundLoop *Next) { return Next->Block == Loop.Block; });
      if (!refersToLaterLoops(Loop, Later))
        Later = {};
      Siblings = Siblings.drop_front(Later.size());
      OtherLoopsValid &= checkLoops(Later, /*InNest=*/true);
      Valid &= OtherLoopsValid && Loop.Valid && checkStack(Loop, Later);
    }
    return Valid;
  }

  /// Sets `Loop.Results` to the loop as the directives inside it leave it.
  bool checkBody(FoundLoop &Loop) {
    LoopNode &Node = Loop.Results.emplace_back(
        describeLoop(*Loop.Slot, Names.createLoopId(), Context));
    Names.getTable().addCounter(Node.Label.Id, Node.Label.Counter);
    Node.Block = Loop.Block;
    Node.IsBodyStatement = Loop.IsBodyStatement;
    Stmt *Body = getLoopBody(*Loop.Slot);
    auto *Block = dyn_cast<CompoundStmt>(Body);
    for (Stmt *S : Block ? ArrayRef<Stmt *>(Block->body_begin(), Block->size())
                         : ArrayRef(Body)) {
      auto *Inner = llvm::find_if(Loop.Inner, [&](const FoundLoop *Candidate) {
        return *Candidate->Slot == S->stripLabelLikeStatements();
      });
      if (Inner == Loop.Inner.end())
        Node.OtherStatements.push_back(S->getSourceRange());
      else
        (*Inner)->IsBodyStatement = true;
    }
    bool Valid = checkLoops(Loop.Inner, Loop.InNest);
    for (FoundLoop *Inner : Loop.Inner)
      llvm::move(Inner->Results, std::back_inserter(Node.Inner));
    return Valid;
  }

  /// Whether `D` has no `loop(...)`, or its first name is a loop of `Loop`.
  bool startsIn(WrittenDirective &D, FoundLoop &Loop) const {
    ArrayRef<Argument> Given = D.getArguments(field::Loops);
    return Given.empty() ||
           !Names.findLoops(Given.front().Name, collectLoops(Loop.Results))
                .empty();
  }

  /// Whether `Name` is a counter or an id in the source of `Loop`.
  static bool definesName(FoundLoop &Loop, StringRef Name) {
    const ValueDecl *Counter = findCounter(*Loop.Slot);
    if (Counter && Counter->getName() == Name)
      return true;
    for (WrittenDirective &D : Loop.Stack)
      for (StringRef Field : {field::Ids, field::TileIds})
        for (const Argument &Id : D.getArguments(Field))
          if (Id.Name == Name)
            return true;
    return llvm::any_of(Loop.Inner, [&](FoundLoop *Inner) {
      return definesName(*Inner, Name);
    });
  }

  bool refersToLaterLoops(FoundLoop &Loop, ArrayRef<FoundLoop *> Later) const {
    return llvm::any_of(Loop.Stack, [&](WrittenDirective &D) {
      return D.Kind == DirectiveKind::Fuse ||
             (!startsIn(D, Loop) && llvm::any_of(Later, [&](FoundLoop *Next) {
               return definesName(*Next,
                                  D.getArguments(field::Loops).front().Name);
             }));
    });
  }

  /// A directive that names one of the `Later` loops moves to the top of that
  /// loop's stack, so the middle-end finds each directive on its own nest.
  bool checkStack(FoundLoop &Loop, ArrayRef<FoundLoop *> Later) {
    for (WrittenDirective &D : std::exchange(Loop.Stack, {})) {
      FoundLoop *Target = &Loop;
      ArrayRef<FoundLoop *> AfterTarget = Later;
      if (!startsIn(D, Loop)) {
        ArrayRef<FoundLoop *> Rest = Later.drop_until(
            [&](FoundLoop *Candidate) { return startsIn(D, *Candidate); });
        if (!Rest.empty()) {
          Target = Rest.front();
          AfterTarget = Rest.drop_front();
        }
      }
      Target->Stack.push_back(std::move(D));
      if (!checkStackSize(*Target) || !checkLastDirective(*Target, AfterTarget))
        return false;
    }
    return true;
  }

  bool checkLastDirective(FoundLoop &Loop, ArrayRef<FoundLoop *> Later) {
    LoopForest LaterLoops;
    for (auto [Index, Sibling] : llvm::enumerate(Later)) {
      for (LoopNode &Node : std::exchange(Sibling->Results, {})) {
        Node.SiblingIndex = Index;
        LaterLoops.push_back(std::move(Node));
      }
    }
    bool Valid = checkDirective(Loop.Stack.back(), Loop.Results, LaterLoops,
                                Names, Context);
    for (LoopNode &Node : LaterLoops)
      Later[Node.SiblingIndex]->Results.push_back(std::move(Node));
    return Valid;
  }

  ASTContext &Context;
  Reporter Report;
  WrittenNames Names;
  /// In preorder.
  std::deque<FoundLoop> Loops;
  llvm::DenseMap<const Stmt *, const OMPLoopBasedDirective *> OpenMPLoops;
};
} // namespace

void annotateNests(Stmt *Body, ASTContext &Context) {
  NestAnnotator(Context).annotate(Body);
}

} // namespace tessera
