#include "polyhedral/plan/DirectiveInterpreter.h"
#include "polyhedral/plan/DirectiveCost.h"
#include "polyhedral/plan/InnerTile.h"
#include "polyhedral/plan/PlanEditor.h"

using namespace llvm;

namespace tessera {

namespace {

class Interpreter {
public:
  Interpreter(Plan &P, PlanContext &Context);
  void run(ArrayRef<AttachedDirective> Directives, SkippedDirectives &Skips);
  Plan takePlan() { return std::move(State.Current); }

private:
  Nest &getTree() { return State.Current.Tree; }
  /// Starts the stack of directives attached to the loop `Root`.
  void startStack(unsigned Root);
  void apply(const AttachedDirective &Attached);
  void checkLegality(const Directive &D);

  DirectedPlan State;
  PlanContext &Context;
};

} // namespace

Interpreter::Interpreter(Plan &P, PlanContext &Context)
    : State{P}, Context(Context) {
  for (const LoopCursor &Cursor : collectLoops(getTree().Root))
    State.Names.addCounter(Cursor.getLoop().Id, Cursor.getLoop().Name);
}

void Interpreter::startStack(unsigned Root) {
  State.Stack = {Root};
  for (const LoopCursor &Cursor : collectLoops(getTree().Root))
    if (Cursor.getLoop().Id != Root &&
        none_of(Cursor.OuterLoops,
                [&](const Loop *L) { return L->Id == Root; }))
      State.Stack.OutsideLoops.insert(Cursor.getLoop().Id);
}

/// The front end has accepted the directive, so the model lacks a loop that the
/// source has.
static std::string formatSelectionError(const SelectionError &Error) {
  switch (Error.Kind) {
  case SelectionError::MissingSubject:
    return "the loop is empty, or an earlier directive removed it";
  case SelectionError::UnknownName:
    return "the loop '" + Error.Name +
           "' is empty, or an earlier directive removed it";
  case SelectionError::TooShallow:
    return "it needs " + std::to_string(Error.RequiredDepth) +
           " nested loops, but the nest is only " +
           std::to_string(Error.Depth) + " deep";
  case SelectionError::NotNested:
    return "the loops are not nested in one another";
  case SelectionError::NoLaterSibling:
    return "the next loop is empty, or follows a branch";
  case SelectionError::NotLaterSibling:
    return "the loop '" + Error.Name +
           "' is empty, or follows another loop or a branch";
  }
  llvm_unreachable("unknown kind of selection error");
}

void Interpreter::apply(const AttachedDirective &Attached) {
  using enum DirectiveKind;
  const Directive &D = Attached.Parsed;
  if (!is_contained({Pack, Id, Parallelize}, D.Kind) && D.Loops.empty())
    State.Stack.FirstPointLoop.reset();
  PlanEditor Editor(State, Attached, Context);
  LoopOutline Outline = Editor.getOutline();
  LoopSelection Loops = LoopSelector(Outline, State.Names).selectLoops(D);
  if (!Loops)
    throwRejection(formatSelectionError(Loops.error()));
  if (auto Applied = applyToLoops(D, *Loops, Editor, State.Names); !Applied)
    throwRejection(formatSelectionError(Applied.error()));
  // The planner and `assignStorage` record what they make of the others.
  if (D.Kind == Tile ? !D.Sizes.empty() : D.Kind != Id && D.Kind != Pack)
    State.Current.record(applied::UserDirective{D.Kind, D.Sizes});
}

void Interpreter::checkLegality(const Directive &D) {
  int64_t Copies = 0;
  for (const StatementPath &P : collectStatements(getTree().Root)) {
    int64_t CopyCount = 1;
    for (const Loop *L : P.Loops)
      if (L->Kind == Loop::Unrolled)
        CopyCount = std::min(CopyCount * L->Extent, MaxUnrolledStatements + 1);
    Copies += CopyCount > 1 ? CopyCount : 0;
    if (P.Loops.size() > MaxLoopDepth)
      throwRejection("the nest would be more than " + Twine(MaxLoopDepth) +
                     " loops deep");
  }
  if (Copies > MaxUnrolledStatements)
    throwRejection("unrolling would make more than " +
                   Twine(MaxUnrolledStatements) + " statements");

  if (D.Kind == DirectiveKind::Id || D.Kind == DirectiveKind::Pack)
    return;
  if (D.Unchecked)
    Context.Deps = computeDependences(getTree());
  else if (const Dependence *Violated = findViolation(getTree(), Context.Deps))
    throwRejection(Violated->Description,
                   getTree().ConservativeMemoryReason
                       ? getTree().ConservativeMemoryReason->Advice
                       : "");
}

void Interpreter::run(ArrayRef<AttachedDirective> Directives,
                      SkippedDirectives &Skips) {
  std::map<const MDNode *, unsigned> Subjects;
  for (const LoopCursor &Cursor : collectLoops(getTree().Root))
    Subjects[Cursor.getLoop().Metadata] = Cursor.getLoop().Id;
  // The names and loops that skipped directives would have defined or
  // transformed.
  std::map<std::string, const Directive *> SkippedNames;
  std::map<const MDNode *, const Directive *> SkippedSubjects;

  const MDNode *Stack = nullptr;
  for (const AttachedDirective &Attached : Directives) {
    const Directive &D = Attached.Parsed;
    if (std::exchange(Stack, Attached.LoopID) != Attached.LoopID)
      startStack(Subjects[Stack]);
    State.Names.startDirective();
    const Directive *Prerequisite =
        D.Loops.empty() ? SkippedSubjects[Stack] : nullptr;
    for (const std::string &Name :
         concat<const std::string>(D.Loops, D.Permutation))
      Prerequisite = Prerequisite ? Prerequisite : SkippedNames[Name];

    DirectedPlan Saved = State;
    try {
      if (Prerequisite)
        throwRejection("it builds on the '" + getSpelling(Prerequisite->Kind) +
                       "'" + formatLine(Prerequisite->Location) +
                       ", which was skipped");
      if (!Skips.contains(&D)) {
        apply(Attached);
        checkLegality(D);
        continue;
      }
    } catch (const RejectReason &Rejection) {
      Skips.try_emplace(&D, Rejection);
    }
    State = std::move(Saved);
    for (const std::string &Name : concat<const std::string>(D.Ids, D.TileIds))
      SkippedNames[Name] = &D;
    if (D.Kind != DirectiveKind::Pack && D.Kind != DirectiveKind::Parallelize &&
        !SkippedSubjects[Stack])
      SkippedSubjects[Stack] = &D;
  }
}

void applyDirectives(Plan &P, ArrayRef<AttachedDirective> Directives,
                     PlanContext &Context, SkippedDirectives &Skips) {
  Interpreter Interp(P, Context);
  Interp.run(Directives, Skips);
  Plan Result = Interp.takePlan();
  if (!Directives.empty() && Result.Decisions.empty() &&
      !Result.Tree.ConservativeMemoryReason && !Result.Tree.Unchecked) {
    checkPackCosts(Result);
    const Directive &Last = Directives.back().Parsed;
    // After a skew, an interchange serves other ends than speed.
    if (Last.Kind == DirectiveKind::Interchange && Result.Applied.size() == 1 &&
        !Skips.contains(&Last))
      checkInterchangeCost(Result, P.Tree, Last, Context.Target);
  }
  tileInnermostTiles(Result, Context);
  std::vector<LoopCursor> Loops = collectLoops(Result.Tree.Root);
  if (Result.IterationChecks.empty() &&
      any_of(Loops, [](const LoopCursor &Cursor) {
        return !Cursor.getLoop().Packs.empty();
      }))
    for (Node &Top : P.Tree.Root)
      if (Top.getLoop())
        Result.IterationChecks.push_back(
            {findDeepestStatement(*Top.getLoop()).Stmt->Domain,
             tuning::MinPackedIterations});
  P = std::move(Result);
}

} // namespace tessera
