#include "clang-ext/nests/MarkerCalls.h"
#include "clang-ext/nests/LoopSyntax.h"
#include "clang-ext/pragmas/Attribute.h"
#include "polyhedral/directives/Format.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/TargetInfo.h"

using namespace clang;

namespace tessera {

/// Declares the marker function, hidden from name lookup.
static FunctionDecl *declareMarkerFunction(ASTContext &Context) {
  FunctionProtoType::ExtProtoInfo Prototype;
  Prototype.Variadic = true;
  QualType Type = Context.getFunctionType(Context.VoidTy, {}, Prototype);
  FunctionDecl *Function =
      FunctionDecl::Create(Context, Context.getTranslationUnitDecl(), {}, {},
                           &Context.Idents.get(marker::Function), Type,
                           Context.getTrivialTypeSourceInfo(Type), SC_Extern);
  Function->setImplicit();
  Function->addAttr(NoThrowAttr::CreateImplicit(Context));
  Function->addAttr(AsmLabelAttr::CreateImplicit(
      Context,
      (Context.getTargetInfo().getUserLabelPrefix() + marker::Function).str()));
  return Function;
}

bool isMarkerCall(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return Callee && Callee->getIdentifier() &&
         Callee->getName() == marker::Function;
}

MarkerCallWriter::MarkerCallWriter(ASTContext &Context)
    : Context(Context), Callee(declareMarkerFunction(Context)) {}

Expr *MarkerCallWriter::createInteger(int64_t Value) const {
  return IntegerLiteral::Create(Context, llvm::APInt(64, Value, true),
                                Context.LongLongTy, LoopLoc);
}

Expr *MarkerCallWriter::createString(StringRef Text) const {
  QualType Type =
      Context.getStringLiteralArrayType(Context.CharTy, Text.size());
  // With a location, the literal would get an entry in the debug information.
  return ImplicitCastExpr::Create(
      Context, Context.getArrayDecayedType(Type), CK_ArrayToPointerDecay,
      StringLiteral::Create(Context, Text, StringLiteralKind::Ordinary,
                            /*Pascal=*/false, Type, SourceLocation()),
      nullptr, VK_PRValue, {});
}

void MarkerCallWriter::addMarkerCall(StringRef Key, SourceLocation Loc,
                                     ArrayRef<Expr *> Values) {
  Expr *Function = ImplicitCastExpr::Create(
      Context, Context.getPointerType(Callee->getType()),
      CK_FunctionToPointerDecay,
      DeclRefExpr::Create(Context, {}, {}, Callee, false, Loc,
                          Callee->getType(), VK_LValue),
      nullptr, VK_PRValue, {});
  SmallVector<Expr *> Arguments{createInteger(Tag), createString(Key)};
  llvm::append_range(Arguments, Values);
  Calls.push_back(CallExpr::Create(Context, Function, Arguments, Context.VoidTy,
                                   VK_PRValue, Loc, {}));
}

void MarkerCallWriter::addClause(const Clause &C) {
  StringRef Field = C.Syntax->Field;
  if (Field == field::SplitAt) {
    for (const Argument &Split : C.Arguments)
      addMarkerCall(Field, Split.Statement);
    return;
  }
  SmallVector<Expr *> Values;
  for (const Argument &A : C.Arguments) {
    Values.push_back(A.Name.empty() ? createInteger(A.Number)
                                    : createString(A.Name));
    if (!A.Object)
      continue;
    Expr *Address =
        UnaryOperator::Create(Context, A.Object, UO_AddrOf,
                              Context.getPointerType(A.Object->getType()),
                              VK_PRValue, OK_Ordinary, A.Loc, false, {});
    addMarkerCall(marker::Object, A.Loc,
                  {createString(A.Name), Address,
                   createInteger(static_cast<int64_t>(A.ObjectSize))});
  }
  if (!Field.empty())
    addMarkerCall(Field, C.Loc, Values);
}

/// Returns `{ if !consteval { calls } S }`, which is valid in constant
/// evaluation.
Stmt *MarkerCallWriter::prependMarkerCalls(Stmt *S) const {
  SourceLocation Loc = S->getBeginLoc();
  Expr *True = new (Context) CXXBoolLiteralExpr(true, Context.BoolTy, Loc);
  Stmt *Guarded = IfStmt::Create(
      Context, Loc, IfStatementKind::ConstevalNegated, nullptr, nullptr, True,
      Loc, Loc, CompoundStmt::Create(Context, Calls, {}, Loc, Loc));
  Stmt *Block =
      CompoundStmt::Create(Context, {Guarded, S}, {}, Loc, S->getEndLoc());
  if (!anyDescendant(S, [](const Stmt *Inner) {
        return isa<LabelStmt, SwitchCase>(Inner);
      }))
    return Block;
  // If only a jump reaches `S`, Clang omits the calls as dead code, unless they
  // and the label are in one statement other than a block.
  return IfStmt::Create(Context, Loc, IfStatementKind::Ordinary, nullptr,
                        nullptr, True, Loc, Loc, Block);
}

static unsigned getRequestedAlignment(ArrayRef<const Attr *> Attributes) {
  const auto *Align = getSpecificAttr<CodeAlignAttr>(Attributes);
  return Align ? cast<ConstantExpr>(Align->getAlignment())
                     ->getResultAsAPSInt()
                     .getZExtValue()
               : 0;
}

void MarkerCallWriter::annotate(const SourceLoop &Loop) {
  Stmt *Statement = *Loop.Slot;
  ArrayRef<const Attr *> Attributes;
  if (Loop.Attributes)
    Attributes = Loop.Attributes->getAttrs();
  LoopLoc = Statement->getBeginLoc();
  Tag = marker::makeTag(TaggedLoopCount++, getRequestedAlignment(Attributes));

  Calls.clear();
  addMarkerCall(marker::Start, LoopLoc);
  if (const ValueDecl *Counter = findCounter(Statement))
    addMarkerCall(property::Counter, LoopLoc, createString(Counter->getName()));
  for (const WrittenDirective &D : Loop.Stack) {
    addMarkerCall(property::Directive, D.Loc,
                  createString(getSpelling(D.Kind)));
    addMarkerCall(field::Location, D.Loc);
    for (const Clause &C : D.Clauses)
      addClause(C);
  }

  const Attr *TagAttribute = CodeAlignAttr::CreateImplicit(
      Context, ConstantExpr::Create(Context, createInteger(Tag),
                                    APValue(llvm::APSInt::get(Tag))));
  // The attribute list has a fixed size, and its statement cannot always be
  // replaced.
  for (const Attr *const &A : Attributes)
    if (isDirectiveAttribute(A) || isa<CodeAlignAttr>(A))
      const_cast<const Attr *&>(A) = TagAttribute;
  if (Loop.IsWorkshared) {
    getLoopBody(Statement) = prependMarkerCalls(getLoopBody(Statement));
    return;
  }
  SmallVector<const Attr *> WithTag(Attributes);
  WithTag.push_back(TagAttribute);
  *Loop.Slot = prependMarkerCalls(
      AttributedStmt::Create(Context, LoopLoc, WithTag, Statement));
}

} // namespace tessera
