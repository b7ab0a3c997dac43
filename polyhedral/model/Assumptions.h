// Collects the assumptions of the model, which are checked at run time.
#ifndef TESSERA_MODEL_ASSUMPTIONS_H
#define TESSERA_MODEL_ASSUMPTIONS_H

#include "polyhedral/model/AffineAnalysis.h"

namespace tessera {

class Assumptions {
public:
  Assumptions(Nest &N, Symbols &Syms)
      : N(N), Syms(Syms),
        Excluded(isl::set::empty(Syms.getKnownConstraints().space())) {}

  /// Assumes that `Predicates` hold throughout `Domain`. Returns false and
  /// assumes nothing if they are unsatisfiable.
  bool assume(const WrapPredicates &Predicates, const isl::set &Domain);
  /// Like `assume`, but isl never sees the parameters of `Predicate`, and its
  /// test may fail needlessly if `Domain` is not a box.
  void assumeOverBox(const WrapPredicate &Predicate, const isl::set &Domain);
  /// Like `assume`, for the assumption that `Domain` has no point in `Invalid`.
  bool exclude(const isl::set &Invalid, const isl::set &Domain);
  /// The parameter values in `Params` that satisfy all assumptions so far.
  isl::set getAllowedParameters(const isl::set &Params) const;

private:
  Nest &N;
  Symbols &Syms;
  isl::set Excluded;
  /// What `assumeOverBox` has recorded.
  std::vector<std::pair<WrapPredicate, isl::set>> BoxPredicates;
};

} // namespace tessera

#endif
