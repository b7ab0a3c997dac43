// Estimates the cycles for one execution of a loop with all its bodies.
#ifndef TESSERA_COST_NESTCOST_H
#define TESSERA_COST_NESTCOST_H

#include "polyhedral/cost/BodyCost.h"
#include <list>

namespace tessera {

/// Valid until the tree changes.
class NestCost {
public:
  NestCost(Nest &N, unsigned Root, const Machine &Target);

  /// The deepest body, for which strategies choose their parameters.
  const BodyCost &getDeepest() const { return Bodies.front(); }
  const LoopNestInfo &getInfo() const { return getDeepest().Info; }
  const std::list<BodyCost> &getBodies() const { return Bodies; }
  llvm::SmallVector<const BodyCost *> getBodyPointers() const {
    return llvm::to_vector(llvm::make_pointer_range(Bodies));
  }

  /// Adds up `CyclesPerIteration` over the iterations of each body.
  double sumOverBodies(
      const ProblemSize &Size,
      llvm::function_ref<double(const BodyCost &)> CyclesPerIteration) const;
  /// As LLVM compiles the loops.
  double estimateSource(const ProblemSize &Size) const;
  /// The same, but the deepest body takes `CyclesPerIteration`.
  double estimateWithDeepest(const ProblemSize &Size,
                             double CyclesPerIteration) const;
  /// With `Schedule`, which is for the deepest body, applied to all bodies.
  double estimateTiled(const TiledSchedule &Schedule, const ProblemSize &Size,
                       double InstructionScale = 1) const;
  /// The call of a kernel, and its run-time checks.
  double estimateKernelEntry(const ProblemSize &Size) const;

private:
  std::list<BodyCost> Bodies;
};

} // namespace tessera

#endif
