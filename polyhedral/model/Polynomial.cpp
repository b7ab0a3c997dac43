#include "polyhedral/model/Polynomial.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/Support/CheckedArithmetic.h"
#include <algorithm>

namespace tessera {

static int64_t requireNoOverflow(std::optional<int64_t> Result) {
  if (!Result || *Result == INT64_MIN)
    throwRejection(
        "its bounds or subscripts need numbers too large for 64 bits");
  return *Result;
}

Polynomial Polynomial::createTerm(const Monomial &Factors,
                                  int64_t Coefficient) {
  Polynomial Result;
  Result.addTerm(Factors, Coefficient);
  return Result;
}

std::optional<int64_t> Polynomial::asConstant() const {
  if (Terms.size() > Terms.count({}))
    return std::nullopt;
  return getCoefficient({});
}

int64_t Polynomial::getCoefficient(const Monomial &Factors) const {
  auto Found = Terms.find(Factors);
  return Found == Terms.end() ? 0 : Found->second;
}

std::pair<Monomial, int64_t> Polynomial::getLeadingTerm() const {
  return *std::ranges::max_element(Terms, {}, [](const auto &Term) {
    return std::pair(Term.first.size(), Term.first);
  });
}

std::optional<Polynomial>
Polynomial::divideExactly(const Polynomial &Divisor) const {
  auto [Factors, Coefficient] = Divisor.getLeadingTerm();
  Polynomial Quotient;
  for (Polynomial Remainder = *this; Remainder != 0;) {
    auto [LeadingFactors, LeadingCoefficient] = Remainder.getLeadingTerm();
    if (LeadingCoefficient % Coefficient ||
        !std::ranges::includes(LeadingFactors, Factors))
      return std::nullopt;
    Monomial QuotientFactors;
    std::ranges::set_difference(LeadingFactors, Factors,
                                std::back_inserter(QuotientFactors));
    Polynomial Term =
        createTerm(QuotientFactors, LeadingCoefficient / Coefficient);
    Quotient = Quotient + Term;
    Remainder = Remainder - Term * Divisor;
  }
  return Quotient;
}

void Polynomial::addTerm(const Monomial &Factors, int64_t Coefficient) {
  int64_t &Sum = Terms[Factors];
  Sum = requireNoOverflow(llvm::checkedAdd(Sum, Coefficient));
  if (!Sum)
    Terms.erase(Factors);
}

Polynomial Polynomial::operator+(const Polynomial &Other) const {
  Polynomial Result = *this;
  for (const auto &[Factors, Coefficient] : Other.Terms)
    Result.addTerm(Factors, Coefficient);
  return Result;
}

Polynomial Polynomial::operator-(const Polynomial &Other) const {
  return *this + Other * -1;
}

Polynomial Polynomial::operator*(const Polynomial &Other) const {
  Polynomial Result;
  for (const auto &[Left, LeftCoefficient] : Terms)
    for (const auto &[Right, RightCoefficient] : Other.Terms) {
      Monomial Factors;
      std::ranges::merge(Left, Right, std::back_inserter(Factors));
      Result.addTerm(Factors, requireNoOverflow(llvm::checkedMul(
                                  LeftCoefficient, RightCoefficient)));
    }
  return Result;
}

} // namespace tessera
