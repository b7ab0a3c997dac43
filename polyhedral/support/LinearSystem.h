// Fourier-Motzkin elimination on machine integers. It answers most questions of
// emptiness and redundancy in a fraction of isl's time, but it is incomplete:
// it can prove only that a system has no integer solution.
#ifndef TESSERA_SUPPORT_LINEARSYSTEM_H
#define TESSERA_SUPPORT_LINEARSYSTEM_H

#include "llvm/ADT/SmallVector.h"
#include <isl/cpp.h>
#include <vector>

namespace tessera {

/// `Constant + Coefficients . Variables >= 0`, or `== 0` if `IsEquality`.
struct LinearConstraint {
  llvm::SmallVector<int64_t, 32> Coefficients;
  int64_t Constant = 0;
  bool IsEquality = false;
  /// One bit for each variable with a coefficient of that sign.
  uint64_t Positive = 0;
  uint64_t Negative = 0;
};

/// A conjunction of constraints on a set's variables, parameters and
/// existential variables, in that order. It omits any constraint that it cannot
/// represent, so it describes a superset.
class LinearSystem {
public:
  explicit LinearSystem(const isl::basic_set &Set);

  /// Whether `getConstraints` describes exactly the given set.
  bool isExact() const { return !HasOmissions && !HasContradiction; }
  const std::vector<LinearConstraint> &getConstraints() const {
    return Constraints;
  }

  /// Requires that variable `Greater` exceeds variable `Less`.
  void addLessThan(unsigned Less, unsigned Greater);
  void addEqual(unsigned First, unsigned Second);
  void add(LinearConstraint Constraint);

  /// If false, the system may or may not have an integer solution.
  bool isProvablyEmpty() const;
  bool provablyImplies(const LinearConstraint &Constraint) const;

private:
  void addDifference(unsigned Minuend, unsigned Subtrahend, int64_t Constant,
                     bool IsEquality);
  void eliminateEqualities();
  void dropUnboundedVariables();
  unsigned chooseVariable() const;
  void eliminateVariable(unsigned Variable);

  unsigned VariableCount;
  std::vector<LinearConstraint> Constraints;
  bool HasContradiction = false;
  bool HasOmissions = false;
};

/// Unlike `isl::set::intersect`, does not test a convex result for emptiness or
/// its operands for redundant constraints, which takes most of the time.
isl::set intersectUnsimplified(const isl::set &First, const isl::set &Second);

/// Drops constraints of `Set` that `Context` implies, as `isl::set::gist` does.
/// It may keep one that only an exact integer test finds redundant.
isl::set simplifyInContext(const isl::set &Set, const isl::set &Context);

} // namespace tessera

#endif
