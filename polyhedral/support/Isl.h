// Helpers that isl's C++ interface lacks. Tuples are anonymous throughout:
// dimension D of a set is the variable of the loop at depth D.
#ifndef TESSERA_SUPPORT_ISL_H
#define TESSERA_SUPPORT_ISL_H

#include "llvm/ADT/ArrayRef.h"
#include <cstdint>
#include <isl/cpp.h>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace tessera {

/// Owns an isl context, which must outlive every object made in it.
class IslContext {
public:
  IslContext();
  ~IslContext();
  IslContext(const IslContext &) = delete;
  IslContext &operator=(const IslContext &) = delete;

  isl::ctx get() const { return Context; }
  /// Makes isl throw after `MaxOperations` further operations.
  void setOperationLimit(unsigned long MaxOperations);
  bool isOperationLimitReached() const;

private:
  isl_ctx *Context;
};

/// Throws a `RejectReason` if `Value` is too large for safe 64-bit arithmetic.
int64_t toInteger(const isl::val &Value);

template <typename T> std::string toString(const T &Object) {
  std::ostringstream Stream;
  Stream << Object;
  return Stream.str();
}

/// The space of `Dims` variables with the parameters of `ParameterSpace`.
isl::space makeSetSpace(const isl::space &ParameterSpace, unsigned Dims);
isl::aff makeVariable(const isl::space &Space, unsigned Dim);
isl::aff makeConstant(const isl::space &Space, int64_t Value);
/// The first `Count` variables.
std::vector<isl::aff> makeVariables(const isl::space &Space, unsigned Count);
/// { Space -> [Parts] }
isl::multi_aff makeMultiAff(const isl::space &Space,
                            llvm::ArrayRef<isl::aff> Parts);
/// { Domain -> [Parts] }
isl::map makeGraph(const isl::set &Domain, llvm::ArrayRef<isl::pw_aff> Parts);

std::vector<isl::basic_set> getBasicSets(const isl::set &Set);
/// Returns the affine expression of `Function`, if it has exactly one piece.
std::optional<isl::aff> getSingleAff(const isl::pw_aff &Function);
/// Removes the pieces of `Function` that are disjoint from `Domain`.
isl::pw_aff simplifyPieces(const isl::pw_aff &Function, const isl::set &Domain);
unsigned getInputDimCount(const isl::pw_aff &Function);

/// Appends unconstrained variables until there are `Dims`.
isl::set appendDims(const isl::set &Set, unsigned Dims);
isl::pw_aff appendDims(const isl::pw_aff &Function, unsigned Dims);
isl::set insertDims(const isl::set &Set, unsigned First, unsigned Count);
isl::set projectOut(const isl::set &Set, unsigned First, unsigned Count);
/// The exact projection onto the first `Dims` variables.
isl::set projectOntoPrefix(const isl::set &Set, unsigned Dims);
/// A superset of `projectOntoPrefix` without existential variables.
isl::set projectApproximately(const isl::set &Set, unsigned Dims);
/// Whether a division in `Set` involves one of `Count` dimensions from `First`.
bool hasDivisionOfDims(const isl::set &Set, unsigned First, unsigned Count);
/// Removes all constraints on the variable `Dim`, by existential
/// quantification.
isl::set eliminateDim(const isl::set &Set, unsigned Dim);
/// Keeps the points whose variable `Dim` is in [`Low`, `High`].
isl::set boundDim(const isl::set &Set, unsigned Dim, int64_t Low, int64_t High);
/// Returns the points that are in one basic set of `Set` for every value of the
/// variable `Dim` in [0, `Extent`). The result does not constrain `Dim`.
isl::set quantifyUniversally(const isl::set &Set, unsigned Dim, int64_t Extent);
/// { [outer variables] -> [minimum of the last variable] }, or its maximum if
/// `IsMax`.
isl::map computeInnermostBound(const isl::set &Set, bool IsMax);
/// Returns the minimum and maximum of the variable `Dim`, if it is bounded for
/// all parameters.
std::optional<std::pair<int64_t, int64_t>>
getConstantBounds(const isl::set &Set, unsigned Dim);
/// Returns the maximum extent of the last variable for fixed outer variables,
/// if it is bounded for all parameters.
std::optional<int64_t> computeMaxInnermostExtent(const isl::set &Set);

/// Returns `Set` with an explicit expression for each existential variable.
isl::set computeExplicitDivisions(const isl::set &Set);
/// A convex superset.
isl::set computeSimpleHull(const isl::set &Set);

/// Whether the set's existential variables are few and their coefficients
/// small. isl's count of operations does not bound its time on other sets.
bool isTractable(const isl::set &Set, double MaxCoefficientProduct = 1 << 20);

bool isUniverse(const isl::set &Set);
bool involvesDims(const isl::set &Set, unsigned First, unsigned Count = 1);
bool involvesDims(const isl::pw_aff &Function, unsigned First,
                  unsigned Count = 1);
/// Returns the coefficient of the variable `Dim` in `Function`, if it is one
/// constant.
std::optional<int64_t> getCoefficient(const isl::pw_aff &Function,
                                      unsigned Dim);
bool isPlainEqual(const isl::pw_aff &A, const isl::pw_aff &B);
/// Returns `A - B`, if it is constant.
std::optional<int64_t> getConstantDifference(const isl::pw_aff &A,
                                             const isl::pw_aff &B);
/// Returns the points at which `Function` is in [`Low`, `Low + Count`).
isl::set getIntervalPreimage(const isl::pw_aff &Function, const isl::aff &Low,
                             int64_t Count);
/// Drops all but the first `Dims` variables. `Function` must not use the
/// others.
isl::pw_aff truncateDims(const isl::pw_aff &Function, unsigned Dims);

isl::set alignParameters(const isl::set &Set, const isl::space &Space);
isl::pw_aff alignParameters(const isl::pw_aff &Function,
                            const isl::space &Space);

/// Restrict `Pairs` to a zero, positive or negative distance at `Dim`.
isl::map restrictToZeroDistance(const isl::map &Pairs, unsigned Dim);
isl::map restrictToPositiveDistance(const isl::map &Pairs, unsigned Dim);
isl::map restrictToNegativeDistance(const isl::map &Pairs, unsigned Dim);
/// Restricts `Pairs` to those whose first `Dims` variables are equal.
isl::map restrictToEqualPrefix(isl::map Pairs, unsigned Dims);

} // namespace tessera

#endif
