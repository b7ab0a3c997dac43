#include "polyhedral/model/Assumptions.h"

using namespace llvm;

namespace tessera {

/// The parameter values for which `Set` has a point, or a superset where isl
/// would need unbounded time for the exact set.
static isl::set projectOntoParameters(const isl::set &Set) {
  isl::set Exact = Set.params();
  return isTractable(Exact) ? Exact : projectApproximately(Set, 0).params();
}

bool Assumptions::exclude(const isl::set &Invalid, const isl::set &Domain) {
  isl::set Failing =
      Invalid.intersect(Domain).intersect_params(Syms.getKnownConstraints());
  if (Failing.is_empty())
    return true;
  // Parameter values for which `Domain` is empty are unconstrained.
  isl::set Executed =
      projectOntoParameters(Domain).intersect(Syms.getKnownConstraints());
  Failing = projectOntoParameters(Failing);
  if (Executed.is_subset(Failing))
    return false;
  Excluded = Excluded.unite(Failing.coalesce().gist(Executed)).coalesce();
  return true;
}

void Assumptions::assumeOverBox(const WrapPredicate &Predicate,
                                const isl::set &Domain) {
  if (any_of(BoxPredicates, [&](const auto &Earlier) {
        return Earlier.first == Predicate &&
               Earlier.second.get() == Domain.get();
      }))
    return;
  BoxPredicates.emplace_back(Predicate, Domain);
  std::map<Monomial, Polynomial> ByStride;
  Polynomial Folded = Syms.foldConstants(Predicate.Poly);
  for (const auto &[Factors, Coefficient] : Folded.terms()) {
    auto Split = Factors.end() - Symbols::varies(Factors);
    ByStride[{Factors.begin(), Split}].addTerm({Split, Factors.end()},
                                               Coefficient);
  }
  NoWrapAssumption Range{
      Domain, {}, {}, Predicate.Low, Predicate.High.value_or(INT64_MAX)};
  for (const auto &[Stride, Subscript] : ByStride) {
    Range.Strides.push_back(Polynomial::createTerm(Stride));
    Range.Subscripts.push_back(*Syms.toIsl(Subscript, Domain.tuple_dim()));
  }
  N.NoWrapAssumptions.push_back(std::move(Range));
}

bool Assumptions::assume(const WrapPredicates &Predicates,
                         const isl::set &Domain) {
  unsigned Dims = Domain.tuple_dim();
  isl::set Invalid = isl::set::empty(Domain.space());
  WrapPredicates NotAffine;
  for (const WrapPredicate &Predicate : Predicates) {
    std::optional<isl::pw_aff> Number = Syms.toIsl(Predicate.Poly, Dims);
    if (!Number) {
      NotAffine.push_back(Predicate);
      continue;
    }
    Invalid = Invalid.unite(Number->lt_set(*Syms.toIsl(Predicate.Low, Dims)));
    if (Predicate.High)
      Invalid =
          Invalid.unite(Number->gt_set(*Syms.toIsl(*Predicate.High, Dims)));
  }
  if (!exclude(Invalid, Domain))
    return false;
  for (const WrapPredicate &Predicate : NotAffine)
    assumeOverBox(Predicate, Domain);
  return true;
}

isl::set Assumptions::getAllowedParameters(const isl::set &Params) const {
  return Params.intersect(Syms.getKnownConstraints())
      .subtract(Excluded)
      .coalesce()
      .gist(Syms.getKnownConstraints());
}

} // namespace tessera
