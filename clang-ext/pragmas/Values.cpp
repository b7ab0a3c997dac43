#include "clang-ext/pragmas/Values.h"
#include "clang-ext/Diagnostics.h"
#include "clang-ext/nests/LoopSyntax.h"
#include "clang-ext/nests/PackedObject.h"
#include "polyhedral/directives/Format.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace tessera {

/// Returns the text after "must be" if `Number` is out of range, else an empty
/// string.
static std::string describeViolatedLimit(int64_t Number, DirectiveKind Kind,
                                         StringRef Field) {
  auto CheckRange = [&](int64_t Min, int64_t Max, bool MeetsConstraint = true,
                        StringRef ConstraintText = "") -> std::string {
    if (Number >= Min && Number <= Max && MeetsConstraint)
      return {};
    return llvm::formatv("{0}from {1} to {2}", ConstraintText, Min, Max);
  };
  if (Field == field::Sizes)
    return CheckRange(1, limit::TileSize);
  if (Field == field::Align)
    return CheckRange(1, limit::Alignment, llvm::isPowerOf2_64(Number),
                      "a power of two ");
  if (Kind == DirectiveKind::Skew)
    return CheckRange(-limit::Factor, limit::Factor, Number != 0,
                      "nonzero and ");
  if (Field == field::Factor)
    return CheckRange(1, limit::Factor);
  // The loop's body bounds `split_at`.
  return {};
}

static bool evaluateNumber(const Expr &E, DirectiveKind Kind, Clause &C,
                           const ASTContext &Context) {
  Reporter Report(Context.getDiagnostics());
  Expr::EvalResult Result;
  if (!E.getType()->isIntegralOrEnumerationType() ||
      !E.EvaluateAsInt(Result, Context, Expr::SE_NoSideEffects,
                       /*InConstantContext=*/true)) {
    Report.error(E.getBeginLoc(), "'%0' needs an integer constant expression")
        << C.Syntax->Spelling << E.getSourceRange();
    return false;
  }
  const llvm::APSInt &Value = Result.Val.getInt();
  int64_t Number = Value.tryExtValue().value_or(INT64_MAX);
  std::string Rule = describeViolatedLimit(Number, Kind, C.Syntax->Field);
  if (!Rule.empty())
    Report.error(E.getBeginLoc(), "invalid value %0 in '%1'; it must be %2")
        << toString(Value, 10) << C.Syntax->Spelling << Rule
        << E.getSourceRange();
  C.Arguments.back().Number = Number;
  return Rule.empty();
}

static bool evaluateArray(Expr &E, Clause &C, ASTContext &Context) {
  Reporter Report(Context.getDiagnostics());
  Argument &Array = C.Arguments.back();
  Array.Name = printExpr(&E, Context);
  std::optional<PackedObject> Packed = findPackedObject(&E, Context);
  if (!Packed) {
    Report.error(Array.Loc, "expected a variable or a member, such as 'a' or "
                            "'m->data'")
        << E.getSourceRange();
    return false;
  }
  QualType Type = E.getType();
  if (!Type->isArrayType() && !Type->isObjectPointerType() &&
      !(Type->isRecordType() && !Type->isIncompleteType())) {
    Report.error(Array.Loc, "cannot pack '%0' of type %1; expected an array, a "
                            "pointer or an object that holds one")
        << Array.Name << Type << E.getSourceRange();
    return false;
  }
  if (llvm::count(llvm::map_range(C.Arguments, std::mem_fn(&Argument::Name)),
                  Array.Name) > 1) {
    Report.error(Array.Loc, "'%0' is listed twice") << Array.Name;
    return false;
  }
  Array.Object = Packed->Object;
  Array.ObjectSize = Packed->Size;
  return true;
}

bool evaluateLastArgument(Expr *E, DirectiveKind Kind, Clause &C,
                          ASTContext &Context) {
  E = E->IgnoreParenImpCasts();
  if (E->containsErrors())
    return false;
  return C.Syntax->ArgKind == ArgumentKind::Array
             ? evaluateArray(*E, C, Context)
             : evaluateNumber(*E, Kind, C, Context);
}

} // namespace tessera
