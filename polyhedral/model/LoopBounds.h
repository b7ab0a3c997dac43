// Computes a loop's iteration domain from its induction variables and its exit
// condition.
#ifndef TESSERA_MODEL_LOOPBOUNDS_H
#define TESSERA_MODEL_LOOPBOUNDS_H

#include "polyhedral/model/Assumptions.h"

namespace tessera {

/// The loop variable is a normalized iteration counter. It starts at zero plus
/// the part of the induction variable's start value that depends on outer
/// loops, so that subscripts in a triangular nest stay as simple as the
/// source's.
class LoopBounds {
public:
  /// Defines the induction variables of `L` in `Affine`. `EntryDomain` is the
  /// domain of the preheader. With `OnlyInExitTest`, a phi that the exit
  /// condition does not use is not an induction variable. Rejects a loop whose
  /// iteration domain is not affine.
  LoopBounds(llvm::Loop &L, const isl::set &EntryDomain, AffineAnalysis &Affine,
             Symbols &Syms, Assumptions &Assumed, bool OnlyInExitTest);

  const isl::set &getIterations() const { return Iterations; }
  const isl::set &getHeaderDomain() const { return HeaderDomain; }
  /// The trip count, if the loop variable runs from zero to a single bound.
  const std::optional<Polynomial> &getTripCount() const { return TripCount; }
  bool isInductionVariable(const llvm::PHINode &Phi) const {
    return InductionVariables.contains(&Phi);
  }
  /// Binds the induction variables to their exit values.
  void defineExitValues();

private:
  struct InductionVariable {
    llvm::PHINode *Phi;
    SymbolicExpr Start;
    Polynomial Step;
  };

  void findInductionVariables(bool OnlyInExitTest);
  void defineInductionVariables(const Polynomial &Variable);
  void computeTripCount(const llvm::ICmpInst &Compare);
  isl::set computeContinueCondition(const isl::set &Start,
                                    WrapPredicates &Predicates);
  [[noreturn]] void rejectBound(const char *Reason) const;

  llvm::Loop &L;
  AffineAnalysis &Affine;
  Symbols &Syms;
  Assumptions &Assumed;
  unsigned Depth;
  llvm::MapVector<const llvm::PHINode *, InductionVariable> InductionVariables;
  Polynomial LowerBound;
  std::optional<Polynomial> TripCount;
  isl::set Iterations;
  /// The iterations, plus the final evaluation of the exit condition.
  isl::set HeaderDomain;
};

} // namespace tessera

#endif
