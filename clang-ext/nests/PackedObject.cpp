#include "clang-ext/nests/PackedObject.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace tessera {

namespace {
enum class Accessibility : uint8_t {
  /// The object exists, so a pointer in it can be loaded.
  Readable,
  /// It is reached through a pointer that may be null.
  Addressable,
  /// The rest of the path cannot be evaluated safely, so this object represents
  /// it.
  Opaque,
};

struct AccessPath {
  Expr *Object;
  Accessibility Access;
};
} // namespace

static std::optional<AccessPath> analyzeLValue(Expr *E, ASTContext &Context);

/// The object that `Pointer` points at.
static std::optional<AccessPath> analyzePointee(Expr *Pointer,
                                                ASTContext &Context) {
  Expr *Source = Pointer->IgnoreParenImpCasts();
  // Dereferencing a smart pointer requires a call.
  if (auto *Call = dyn_cast<CXXOperatorCallExpr>(Source);
      Call && Call->getOperator() == OO_Arrow) {
    std::optional<AccessPath> SmartPointer =
        analyzeLValue(Call->getArg(0), Context);
    return SmartPointer
               ? AccessPath{SmartPointer->Object, Accessibility::Opaque}
               : SmartPointer;
  }
  Accessibility Access = Accessibility::Readable;
  if (!isa<CXXThisExpr>(Source)) {
    std::optional<AccessPath> PointerPath = analyzeLValue(Source, Context);
    if (!PointerPath)
      return std::nullopt;
    if (PointerPath->Access != Accessibility::Readable ||
        Source->getType().isVolatileQualified() ||
        !Source->getType()->isPointerType())
      return AccessPath{PointerPath->Object, Accessibility::Opaque};
    Access = Accessibility::Addressable;
  }
  return AccessPath{UnaryOperator::Create(Context, Pointer, UO_Deref,
                                          Pointer->getType()->getPointeeType(),
                                          VK_LValue, OK_Ordinary,
                                          Pointer->getExprLoc(), false, {}),
                    Access};
}

static std::optional<AccessPath> analyzeLValue(Expr *E, ASTContext &Context) {
  E = E->IgnoreParenImpCasts();
  if (auto *Reference = dyn_cast<DeclRefExpr>(E)) {
    if (!isa<VarDecl, BindingDecl>(Reference->getDecl()))
      return std::nullopt;
    return AccessPath{E, Accessibility::Readable};
  }
  if (auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref)
    return analyzePointee(Unary->getSubExpr(), Context);

  auto *Member = dyn_cast<MemberExpr>(E);
  if (!Member || !isa<FieldDecl, VarDecl>(Member->getMemberDecl()))
    return std::nullopt;
  std::optional<AccessPath> BasePath =
      Member->isArrow() ? analyzePointee(Member->getBase(), Context)
                        : analyzeLValue(Member->getBase(), Context);
  if (!BasePath || BasePath->Access == Accessibility::Opaque)
    return BasePath;
  if (BasePath->Access == Accessibility::Addressable &&
      Member->getMemberDecl()->getType()->isReferenceType())
    return AccessPath{BasePath->Object, Accessibility::Opaque};
  return AccessPath{E, BasePath->Access};
}

std::optional<PackedObject> findPackedObject(Expr *Array, ASTContext &Context) {
  std::optional<AccessPath> Found = analyzeLValue(Array, Context);
  if (!Found)
    return std::nullopt;
  QualType Type = Found->Object->getType();
  bool HasSize = !Type->isIncompleteType() && Type->isObjectType() &&
                 Type->isConstantSizeType();
  bool IsElements = Type->isArrayType() && !isa<MemberExpr>(Found->Object) &&
                    Found->Access != Accessibility::Opaque;
  if (!HasSize || IsElements)
    return PackedObject{Found->Object, 0};
  return PackedObject{
      Found->Object,
      static_cast<uint64_t>(Context.getTypeSizeInChars(Type).getQuantity())};
}

} // namespace tessera
