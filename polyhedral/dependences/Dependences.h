// Dependence analysis, and the legality check of a plan.
#ifndef TESSERA_DEPENDENCES_DEPENDENCES_H
#define TESSERA_DEPENDENCES_DEPENDENCES_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// Two accesses to one element, at least one of them a write.
struct Dependence {
  /// The `Statement::Original` indices of the source and the sink.
  unsigned From = 0;
  unsigned To = 0;
  /// { [From's loop variables] -> [To's loop variables] }
  isl::map Pairs;
  /// Such as "'a[i - 1]' on line 4 reads what 'a[i]' on line 4 wrote".
  std::string Description;
  /// Whether both accesses belong to an integer sum, minimum or maximum
  /// reduction. They may be reordered, but not run concurrently.
  bool IsReductionDependence = false;
};

using Dependences = std::vector<Dependence>;

/// Computes the dependences of the current execution order of `N`, and numbers
/// its statements.
Dependences computeDependences(Nest &N);

/// Whether `From` and `To` derive from the source and the sink of `D`.
bool connectsStatements(const Dependence &D, const Statement &From,
                        const Statement &To);

/// Returns the iteration pairs of `D` between `From` and `To`, in their loop
/// variables.
isl::map getDependencePairs(const Dependence &D, const Statement &From,
                            const Statement &To);

/// Returns a dependence that the plan reverses or whose iterations it runs
/// concurrently, or null if the plan is legal. Checks only pairs of statements
/// in `Nodes`, a body inside `Depth` loops.
const Dependence *findViolation(const Nest &N, const Dependences &Deps,
                                const Body &Nodes, unsigned Depth);

inline const Dependence *findViolation(const Nest &N, const Dependences &Deps) {
  return findViolation(N, Deps, N.Root, 0);
}

/// Whether `To` depends on `From` within one iteration of the first `Depth`
/// loops, which enclose both.
bool hasDependenceWithin(const Nest &N, const Dependences &Deps,
                         const Statement &From, const Statement &To,
                         unsigned Depth);

void print(const Dependences &Deps, llvm::raw_ostream &Out);

} // namespace tessera

#endif
