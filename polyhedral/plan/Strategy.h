// What a file of strategies/ defines, and how it hands loops back to the
// search.
#ifndef TESSERA_PLAN_STRATEGY_H
#define TESSERA_PLAN_STRATEGY_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

using CandidateList = std::vector<Parameters>;

struct Strategy {
  /// As in a printed decision.
  llvm::StringLiteral Name;
  /// Checks the preconditions on the root of `Model` without changing `N`, and
  /// lists the candidates, best first. If null, there is one without
  /// parameters.
  Result<CandidateList> (*Enumerate)(Nest &N, const NestCost &Model,
                                     const PlanContext &Context) = nullptr;
  /// Returns the cost of one candidate. If null, and unless it is a
  /// decomposition, the strategy prepares the loops for others, and is taken
  /// wherever it applies.
  CostFunction (*Estimate)(const NestCost &Model, const Parameters &Values,
                           const PlanContext &Context) = nullptr;
  /// Applies one candidate. The search discards `P` if this fails.
  Result<> (*Apply)(Plan &P, unsigned Root, const Parameters &Values,
                    const PlanContext &Context) = nullptr;
  /// Whether it only hands parts of the loop back to the search, whose plans
  /// give its cost. An estimate is then a lower bound, and without one it is
  /// always explored.
  bool IsDecomposition = false;
  /// The estimate from which a candidate is taken.
  double MinSpeedup = tuning::MinSpeedup;
};

/// Applies the cheapest legal candidate to the loop `Root`, among those of the
/// strategies in `Names` or else of the whole table. Leaves the tree unchanged
/// on failure.
Result<> searchLoop(Plan &P, unsigned Root, const PlanContext &Context,
                    llvm::ArrayRef<llvm::StringRef> Names = {});

/// Fuses the sibling `Loops`, or else searches each. Succeeds if any gains.
Result<> searchSiblings(Plan &P, llvm::ArrayRef<unsigned> Loops,
                        const PlanContext &Context);

/// Searches loops that another strategy has cut down to one block, and whose
/// trip-count checks that strategy makes.
Result<> searchBlock(Plan &P, unsigned Root, PlanContext Context,
                     llvm::ArrayRef<llvm::StringRef> Names = {});

/// The identifiers of the loops among `Nodes`.
std::vector<unsigned> getLoopIds(llvm::ArrayRef<Node> Nodes);

} // namespace tessera

#endif
