#include "clang-ext/nests/LoopSyntax.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace tessera {

bool isLoop(const Stmt *S) {
  return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(S);
}

bool runsOnce(const Stmt *Loop, const ASTContext &Context) {
  const auto *Do = dyn_cast<DoStmt>(Loop);
  bool Repeats = true;
  return Do && !Do->getCond()->isValueDependent() &&
         Do->getCond()->EvaluateAsBooleanCondition(Repeats, Context) &&
         !Repeats;
}

Stmt *&getLoopBody(Stmt *Loop) {
  Stmt::child_iterator Body = Loop->child_begin();
  if (!isa<DoStmt>(Loop))
    std::advance(Body, std::distance(Body, Loop->child_end()) - 1);
  return *Body;
}

const Expr *getAssignmentTarget(const Stmt *S) {
  const Expr *Target = nullptr;
  if (const auto *Binary = dyn_cast<BinaryOperator>(S))
    Target = Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
  else if (const auto *Unary = dyn_cast<UnaryOperator>(S))
    Target = Unary->isIncrementDecrementOp() ? Unary->getSubExpr() : nullptr;
  else if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(S);
           Call &&
           (Call->isAssignmentOp() || Call->getOperator() == OO_PlusPlus ||
            Call->getOperator() == OO_MinusMinus))
    Target = Call->getArg(0);
  return Target ? Target->IgnoreParenImpCasts() : nullptr;
}

static const ValueDecl *getReferencedVariable(const Stmt *S) {
  if (const auto *Reference = dyn_cast_or_null<DeclRefExpr>(S))
    return Reference->getDecl();
  const auto *Member = dyn_cast_or_null<MemberExpr>(S);
  return Member ? Member->getMemberDecl() : nullptr;
}

bool anyDescendant(const Stmt *Root,
                   llvm::function_ref<bool(const Stmt *)> Predicate) {
  SmallVector<const Stmt *, 32> Pending{Root};
  while (!Pending.empty()) {
    const Stmt *S = Pending.pop_back_val();
    if (!S)
      continue;
    if (Predicate(S))
      return true;
    size_t First = Pending.size();
    for (const Stmt *Child : S->children())
      Pending.push_back(Child);
    // OpenMP's regions and blocks do not list their statements as children.
    if (const auto *Region = dyn_cast<CapturedStmt>(S))
      Pending.push_back(Region->getCapturedStmt());
    else if (const auto *Block = dyn_cast<BlockExpr>(S))
      Pending.push_back(Block->getBody());
    std::reverse(Pending.begin() + First, Pending.end());
  }
  return false;
}

void forEachDescendant(const Stmt *Root,
                       llvm::function_ref<void(const Stmt *)> Visit) {
  anyDescendant(Root, [&](const Stmt *S) {
    Visit(S);
    return false;
  });
}

using Variables = llvm::SmallSetVector<const ValueDecl *, 8>;

static Variables collectAssignedVariables(const Stmt *Root) {
  Variables Assigned;
  forEachDescendant(Root, [&](const Stmt *S) {
    if (const ValueDecl *Variable =
            getReferencedVariable(getAssignmentTarget(S)))
      Assigned.insert(Variable);
  });
  return Assigned;
}

static const ValueDecl *findFirstUsed(const Variables &Candidates,
                                      const Stmt *Root) {
  const ValueDecl *First = nullptr;
  forEachDescendant(Root, [&](const Stmt *S) {
    if (!First && Candidates.contains(getReferencedVariable(S)))
      First = getReferencedVariable(S);
  });
  return First;
}

const ValueDecl *findCounter(const Stmt *Loop) {
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(Loop)) {
    const VarDecl *Element = Range->getLoopVariable();
    return Element->getIdentifier() ? Element : nullptr;
  }
  if (const auto *While = dyn_cast<WhileStmt>(Loop))
    return findFirstUsed(collectAssignedVariables(Loop), While->getCond());
  if (const auto *Do = dyn_cast<DoStmt>(Loop))
    return findFirstUsed(collectAssignedVariables(Loop), Do->getCond());

  const auto *For = cast<ForStmt>(Loop);
  Variables Stepped = collectAssignedVariables(For->getInc());
  if (Stepped.empty())
    return findFirstUsed(collectAssignedVariables(Loop), For->getCond());
  const ValueDecl *Tested = findFirstUsed(Stepped, For->getCond());
  return Tested ? Tested : Stepped.front();
}

static const Expr *findInitialValue(const ForStmt &For,
                                    const ValueDecl *Counter) {
  const Expr *Start = nullptr;
  forEachDescendant(For.getInit(), [&](const Stmt *S) {
    if (const auto *Declaration = dyn_cast<DeclStmt>(S);
        Declaration && llvm::is_contained(Declaration->decls(), Counter))
      Start = cast<VarDecl>(Counter)->getInit();
    else if (isa<BinaryOperator>(S) &&
             getReferencedVariable(getAssignmentTarget(S)) == Counter)
      Start = cast<BinaryOperator>(S)->getRHS();
  });
  return Start;
}

/// Formats `++i`, `i++`, `i += 1` and `i = i + 1` identically.
static std::string formatStep(const Expr *Step, const ASTContext &Context) {
  if (!Step)
    return {};
  const Expr *Target = getAssignmentTarget(Step);
  std::string Counter = Target ? printExpr(Target, Context) : "";
  std::string Text = printExpr(Step, Context);
  for (StringRef Sign : {"+", "-"}) {
    auto Format = [&](const char *Form) {
      return llvm::formatv(Form, Counter, Sign).str();
    };
    if (Text == Format("{0}{1}{1}") || Text == Format("{1}{1}{0}"))
      return (Sign + "1").str();
    StringRef Amount = Text;
    if (Amount.consume_front(Format("{0} {1}= ")) ||
        Amount.consume_front(Format("{0} = {0} {1} ")))
      return (Sign + Amount).str();
  }
  return Text;
}

std::string formatBounds(const Stmt *Loop, const ASTContext &Context) {
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(Loop))
    return printExpr(Range->getRangeInit(), Context);
  const auto *For = dyn_cast<ForStmt>(Loop);
  const ValueDecl *Counter = For ? findCounter(For) : nullptr;
  const Expr *Start = Counter ? findInitialValue(*For, Counter) : nullptr;
  if (!Start || !For->getCond())
    return {};
  return printExpr(Start, Context) + ";" + printExpr(For->getCond(), Context) +
         ";" + formatStep(For->getInc(), Context);
}

std::string printExpr(const Expr *E, const ASTContext &Context) {
  PrintingPolicy Policy = Context.getPrintingPolicy();
  Policy.SuppressImplicitBase = true;
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  E->printPretty(Out, nullptr, Policy);
  return Text;
}

} // namespace tessera
