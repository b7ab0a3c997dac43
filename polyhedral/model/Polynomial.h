// Integer polynomials, for addresses such as `a + 8 * (i * n + j)`.
#ifndef TESSERA_MODEL_POLYNOMIAL_H
#define TESSERA_MODEL_POLYNOMIAL_H

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace tessera {

using SymbolId = unsigned;
/// A product of symbols, sorted.
using Monomial = std::vector<SymbolId>;

class Polynomial {
public:
  Polynomial() = default;
  Polynomial(int64_t Constant) { addTerm({}, Constant); }
  static Polynomial createTerm(const Monomial &Factors,
                               int64_t Coefficient = 1);

  const std::map<Monomial, int64_t> &terms() const { return Terms; }
  std::optional<int64_t> asConstant() const;
  int64_t getCoefficient(const Monomial &Factors) const;
  /// The greatest term of the highest degree. The polynomial must be nonzero.
  std::pair<Monomial, int64_t> getLeadingTerm() const;
  /// The quotient, if the remainder is zero. `Divisor` must be nonzero.
  std::optional<Polynomial> divideExactly(const Polynomial &Divisor) const;

  /// Rejects the nest if the coefficient overflows.
  void addTerm(const Monomial &Factors, int64_t Coefficient);
  Polynomial operator+(const Polynomial &Other) const;
  Polynomial operator-(const Polynomial &Other) const;
  Polynomial operator*(const Polynomial &Other) const;
  bool operator==(const Polynomial &Other) const = default;

private:
  std::map<Monomial, int64_t> Terms;
};

} // namespace tessera

#endif
