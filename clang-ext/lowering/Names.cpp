#include "clang-ext/lowering/Names.h"
#include "clang-ext/nests/LoopSyntax.h"
#include "clang-ext/nests/MarkerCalls.h"
#include "polyhedral/directives/SourceNames.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecursiveASTVisitor.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace tessera {

/// The array, pointer or object whose element `E` is, or null.
static const Expr *getContainer(const Expr *E) {
  E = E->IgnoreParenCasts();
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
    return Subscript->getBase();
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return Unary->getOpcode() == UO_Deref ? Unary->getSubExpr() : nullptr;
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E)) {
    OverloadedOperatorKind Kind = Operator->getOperator();
    bool Indexes = Kind == OO_Call || Kind == OO_Subscript ||
                   (Kind == OO_Star && Operator->getNumArgs() == 1);
    return Indexes ? Operator->getArg(0) : nullptr;
  }
  if (const auto *Method = dyn_cast<CXXMemberCallExpr>(E))
    return Method->getNumArgs() > 0 && !Method->getType()->isVoidType()
               ? Method->getImplicitObjectArgument()
               : nullptr;
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return Call->isLValue() && Call->getNumArgs() > 0 ? Call->getArg(0)
                                                      : nullptr;
  // A field of an element, as in `z[i].re`, belongs to the element's array.
  if (const auto *Member = dyn_cast<MemberExpr>(E);
      Member && !Member->isArrow())
    return getContainer(Member->getBase());
  return nullptr;
}

/// Returns `a` for `a[i][j]` and `*(a + i)`, and `m->data` for `m->data[i]`.
static const Expr *getBaseArray(const Expr *E) {
  while (true) {
    E = E->IgnoreParenCasts();
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    const auto *Unary = dyn_cast<UnaryOperator>(E);
    if (const Expr *Container = getContainer(E))
      E = Container;
    else if (Binary && Binary->isAdditiveOp())
      E = Binary->getLHS()->getType()->isPointerType() ? Binary->getLHS()
                                                       : Binary->getRHS();
    else if (Unary)
      E = Unary->getSubExpr();
    else
      return E;
  }
}

namespace {
/// Maps each name to the debug location that Clang gives its instructions.
/// Avoids DynamicRecursiveASTVisitor, which would slow down each startup.
class NameCollector : public RecursiveASTVisitor<NameCollector> {
public:
  NameCollector(const ASTContext &Context, NameTable &Table)
      : Context(Context), Table(Table) {}

  void addCounter(const Stmt *S) {
    // OpenMP generates its own loop, at the directive.
    const auto *OpenMP = dyn_cast<OMPLoopDirective>(S);
    const Stmt *Loop = OpenMP ? OpenMP->getRawStmt()->IgnoreContainers() : S;
    if (const ValueDecl *Counter = isLoop(Loop) ? findCounter(Loop) : nullptr)
      addName(NameKind::Counter, S->getBeginLoc(),
              {Counter->getNameAsString()});
  }

  bool VisitExpr(const Expr *E) {
    const Expr *Target = getAssignmentTarget(E);
    addLValue(Target ? Target : E, E->getExprLoc());
    // After promotion to a register, only the assigned value remains in the IR.
    if (const auto *Assignment = dyn_cast<BinaryOperator>(E);
        Target && Assignment && isa<DeclRefExpr>(Target))
      addComputedValue(*cast<DeclRefExpr>(Target)->getDecl(),
                       Assignment->getRHS());
    return true;
  }

  bool VisitVarDecl(const VarDecl *Variable) {
    if (Variable->hasInit()) {
      addName(NameKind::Variable, Variable->getLocation(),
              {Variable->getNameAsString()});
      addComputedValue(*Variable, Variable->getInit());
    }
    return true;
  }

private:
  void addComputedValue(const ValueDecl &Variable, const Expr *Value) {
    Value = Value->IgnoreParenImpCasts();
    if (isa<BinaryOperator>(Value) && !getAssignmentTarget(Value))
      addName(NameKind::Variable, Value->getExprLoc(),
              {Variable.getNameAsString()});
  }

  void addLValue(const Expr *LValue, SourceLocation Loc) {
    if (isa<CastExpr, ParenExpr>(LValue))
      return;
    const auto *Member = dyn_cast<MemberExpr>(LValue);
    const auto *Reference = dyn_cast<DeclRefExpr>(LValue);
    if (getContainer(LValue) || (Member && Member->isLValue()))
      addName(NameKind::Access, Loc,
              {printExpr(LValue, Context),
               printExpr(getBaseArray(LValue), Context)});
    else if (Reference && isa<VarDecl, BindingDecl>(Reference->getDecl()))
      addVariable(*Reference, Loc);
  }

  void addVariable(const DeclRefExpr &Reference, SourceLocation Loc) {
    std::string Name = Reference.getDecl()->getNameAsString();
    addName(NameKind::Variable, Loc, {Name});
    const auto *Variable = dyn_cast<VarDecl>(Reference.getDecl());
    if (Variable && Reference.getType()->isArithmeticType() &&
        (!Variable->hasLocalStorage() ||
         Variable->getType()->isReferenceType()))
      addName(NameKind::Access, Loc, {Name, Name});
  }

  /// The first name at a location is kept: `a[i][j]`, not its subexpression
  /// `a[i]`. A macro expansion has a single location, so conflicting names
  /// there leave the entry empty.
  void addName(NameKind Kind, SourceLocation Loc, const AccessName &Name) {
    PresumedLoc Presumed = Context.getSourceManager().getPresumedLoc(Loc);
    if (Presumed.isInvalid() ||
        !Seen.insert({Loc, static_cast<int>(Kind)}).second)
      return;
    // A library's internal names, such as `__first2`, mean nothing to its user.
    if (Context.getSourceManager().isInSystemHeader(Loc) &&
        (Name.Text.contains("__") || Name.Text.contains("_M_")))
      return;
    auto [Entry, IsNew] =
        Table.try_emplace({Kind, Presumed.getLine(), Presumed.getColumn(),
                           llvm::sys::path::filename(Presumed.getFilename())},
                          Name);
    if (Loc.isMacroID() && Entry->second.Text != Name.Text)
      Entry->second = {};
  }

  const ASTContext &Context;
  NameTable &Table;
  llvm::DenseSet<std::pair<SourceLocation, int>> Seen;
};
} // namespace

void recordNames(CodeGenerator &Generator, NameCoverage Coverage,
                 bool AnyDirectives) {
  llvm::Module &M = *Generator.GetModule();
  NameTable Table;
  for (const llvm::Function &F : M) {
    const Decl *Source = F.getSubprogram() && !F.isDeclaration()
                             ? Generator.GetDeclForMangledName(F.getName())
                             : nullptr;
    if (!Source)
      continue;
    // Query the AST, since OpenMP outlines loops into separate functions.
    Stmt *Body = Source->getBody();
    bool HasDirectives = AnyDirectives && anyDescendant(Body, isMarkerCall);
    if (!HasDirectives && Coverage == NameCoverage::FunctionsWithDirectives)
      continue;
    NameCollector Collector(Source->getASTContext(), Table);
    forEachDescendant(Body, [&](const Stmt *S) { Collector.addCounter(S); });
    if (HasDirectives || (Coverage == NameCoverage::AllFunctionsWithLoops &&
                          anyDescendant(Body, isLoop)))
      Collector.TraverseStmt(Body);
  }
  SourceNames::write(M, Table);
}

} // namespace tessera
