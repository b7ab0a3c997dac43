#include "polyhedral/transform/ParameterDivisions.h"
#include "polyhedral/support/Constraints.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tessera {

/// Returns `Dividend`, an integral function of parameters, in their symbols.
static Polynomial convertToPolynomial(const Nest &N, const isl::aff &Dividend) {
  Polynomial Result = toInteger(Dividend.constant_val());
  for (auto [Symbol, P] : enumerate(N.Parameters))
    if (int Index = isl_aff_find_dim_by_name(Dividend.get(), isl_dim_param,
                                             P.Name.c_str());
        Index >= 0)
      Result.addTerm({static_cast<SymbolId>(Symbol)},
                     toInteger(isl::manage(isl_aff_get_coefficient_val(
                         Dividend.get(), isl_dim_param, Index))));
  return Result;
}

/// Returns the parameter that equals the floor of `Quotient`, as a function on
/// the same domain. Adds its definition to `N.Assumed`.
static isl::aff getOrCreateParameter(Nest &N, const isl::aff &Quotient) {
  isl::val Divisor = isl::manage(isl_aff_get_denominator_val(Quotient.get()));
  // No source name has a period.
  Parameter New{.Name = "quotient." + utostr(N.Parameters.size()),
                .Definition = convertToPolynomial(N, Quotient.scale(Divisor)),
                .Divisor = toInteger(Divisor)};
  auto Found = find_if(N.Parameters, [&](const Parameter &P) {
    return P.Divisor == New.Divisor && P.Definition == New.Definition;
  });
  if (Found == N.Parameters.end())
    Found = N.Parameters.insert(Found, New);
  isl::id Id = isl::manage(
      isl_id_alloc(Quotient.ctx().get(), Found->Name.c_str(), nullptr));
  isl::aff Value =
      Quotient.space().domain().add_param(Id).param_aff_on_domain(Id);
  isl::pw_aff Remainder = isl::pw_aff(Quotient).sub(Value).scale(Divisor);
  isl::aff Zero = makeConstant(Value.space().domain(), 0);
  N.Assumed = N.Assumed.intersect(
      getIntervalPreimage(Remainder, Zero, New.Divisor).params());
  return Value;
}

static isl::pw_aff replaceDivisions(Nest &N, const isl::aff &Function) {
  isl::pw_aff Result = Function;
  for (int Index : seq(isl_aff_dim(Function.get(), isl_dim_div))) {
    isl::aff Quotient = isl::manage(isl_aff_get_div(Function.get(), Index));
    isl::val Coefficient = isl::manage(
        isl_aff_get_coefficient_val(Function.get(), isl_dim_div, Index));
    bool IsNested = any_of(seq(Index), [&](int Earlier) {
      return isl_aff_coefficient_sgn(Quotient.get(), isl_dim_div, Earlier) != 0;
    });
    if (!Coefficient.is_zero() && !IsNested &&
        !involvesDims(isl::pw_aff(Quotient), 0, getInputDimCount(Quotient)))
      Result = Result.sub(Quotient.floor().scale(Coefficient))
                   .add(getOrCreateParameter(N, Quotient).scale(Coefficient));
  }
  return Result;
}

static isl::set replaceDivisions(Nest &N, const isl::set &Set) {
  isl::set Result = isl::set::empty(Set.space());
  isl::aff Zero = makeConstant(Set.space(), 0);
  for (const isl::basic_set &Piece :
       getBasicSets(computeExplicitDivisions(Set))) {
    isl::set Replaced = Set.space().universe_set();
    for (const auto &[Value, IsEquality] : getConstraints(Piece)) {
      isl::pw_aff Function = replaceDivisions(N, Value);
      Replaced = Replaced.intersect(IsEquality ? Function.eq_set(Zero)
                                               : Function.ge_set(Zero));
    }
    Result = Result.unite(Replaced);
  }
  return Result.intersect_params(N.Assumed);
}

void replaceParameterDivisions(Nest &N) {
  size_t ParameterCount = N.Parameters.size();
  for (const StatementPath &P : collectStatements(N.Root))
    if (P.Stmt->Domain.involves_locals() &&
        !hasDivisionOfDims(P.Stmt->Domain, 0, P.Stmt->getDepth())) {
      P.Stmt->Domain = replaceDivisions(N, P.Stmt->Domain);
      for (Loop *L : P.Loops)
        L->Iterations.reset();
    }
  if (N.Parameters.size() > ParameterCount)
    alignParameters(N);
}

} // namespace tessera
