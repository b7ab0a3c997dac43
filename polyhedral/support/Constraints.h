// The constraints of isl's sets, which its C++ interface does not expose.
#ifndef TESSERA_SUPPORT_CONSTRAINTS_H
#define TESSERA_SUPPORT_CONSTRAINTS_H

#include "polyhedral/support/Isl.h"

namespace tessera {

/// `Value == 0` if `IsEquality`, and otherwise `Value >= 0`.
struct Constraint {
  isl::aff Value;
  bool IsEquality;
};

/// The divisions of `Piece` must be explicit.
std::vector<Constraint> getConstraints(const isl::basic_set &Piece);

} // namespace tessera

#endif
