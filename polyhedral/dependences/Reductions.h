// Recognizes statements that combine an element with other values.

#ifndef TESSERA_DEPENDENCES_REDUCTIONS_H
#define TESSERA_DEPENDENCES_REDUCTIONS_H

#include "polyhedral/model/Statement.h"

namespace tessera {

enum class ReductionKind : uint8_t {
  Sum,
  /// Only where the flags permit reassociation.
  FloatSum,
  SignedMin,
  SignedMax,
  UnsignedMin,
  UnsignedMax
};

/// `element += term`, as an addition or a multiply-add.
struct Accumulation {
  /// The load of the element.
  OpId Previous = 0;
  OpId Sum = 0;
  /// Absent for a multiply-add.
  std::optional<OpId> Term;
  /// The two factors if the term is a product, and otherwise none.
  llvm::ArrayRef<OpId> Factors;
};

std::optional<Accumulation> matchAccumulation(const Statement &S);

/// Returns the reduction kind if `S` combines an element with a value
/// that does not depend on that access, and has no other use of the element.
/// Any iteration order then gives a permitted result.
std::optional<ReductionKind> matchReduction(const Statement &S);

} // namespace tessera

#endif
