// Integer expressions and conditions over loop variables and parameters,
// lowered from isl sets and functions.
#ifndef TESSERA_LOWER_EXPR_H
#define TESSERA_LOWER_EXPR_H

#include "polyhedral/support/Isl.h"

namespace tessera {

struct Expr {
  enum KindType : uint8_t {
    /// `Immediate` plus each argument times its coefficient.
    Sum,
    /// The loop variable at depth `Immediate`.
    Variable,
    Parameter,
    /// The argument divided by `Immediate`, rounded down.
    FloorDiv,
    Min,
    Max,
    /// The second argument if the first holds, else the third.
    Select,
    IsNonNegative,
    IsZero,
    And,
    Or,
  };

  KindType Kind = Sum;
  int64_t Immediate = 0;
  std::string Name;
  std::vector<Expr> Arguments;
  std::vector<int64_t> Coefficients;

  std::optional<int64_t> getAsConstant() const;
  bool isTrue() const { return Kind == And && Arguments.empty(); }
  /// The conditions that must all hold.
  llvm::ArrayRef<Expr> getConjuncts() const {
    return Kind == And ? llvm::ArrayRef(Arguments) : *this;
  }
  bool involves(unsigned Dim) const;
  bool operator==(const Expr &) const = default;
  /// Prints the expression as C, with the loop variable names in `Variables`.
  std::string print(llvm::ArrayRef<std::string> Variables) const;
};

Expr toExpr(const isl::pw_aff &Function);
Expr toExpr(const isl::set &Set);

/// An inclusive range.
struct Range {
  Expr Low;
  Expr High;
};

/// Returns the bounds of the last variable of `Set` in terms of the others.
/// They are unspecified where `Set` is empty.
Range computeLastDimBounds(const isl::set &Set);

/// Returns the points within `computeLastDimBounds(Set)`. They may be a
/// superset of `Set`, which may also constrain the other variables.
isl::set computeLastDimBoundsSet(const isl::set &Set);

/// Returns the bounds of the last variable of a convex `Set`, including integer
/// divisions, and the points within them. Returns nullopt if a division
/// involves that variable.
std::optional<std::pair<Range, isl::set>>
computeExactLastDimBounds(const isl::set &Set);

} // namespace tessera

#endif
