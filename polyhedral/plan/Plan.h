// What directives and the planner both produce.
#ifndef TESSERA_PLAN_PLAN_H
#define TESSERA_PLAN_PLAN_H

#include "polyhedral/Options.h"
#include "polyhedral/cost/Profitability.h"
#include "polyhedral/dependences/Dependences.h"
#include "polyhedral/plan/Decision.h"
#include "polyhedral/plan/Transformation.h"
#include "polyhedral/target/Machine.h"

namespace tessera {

/// Which dimension a plan splits among threads.
enum class ThreadPartitioning : uint8_t {
  None,
  /// A contraction's threads take different rows, and share its packed panels.
  ByRows,
  /// For few rows: they take different columns or matrices, and pack their own.
  ByColumns,
};

struct Plan {
  Nest Tree;
  /// The strategies that the planner has applied to `Tree`.
  std::vector<Decision> Decisions;
  /// If present, the search takes these decisions instead of making its own.
  std::optional<llvm::ArrayRef<Decision>> DecisionsToReplay;
  /// Of the loops searched since the current strategy began.
  SampledCost Cost;
  /// If there are any, one must pass, or the original loops run.
  std::vector<MinIterationCheck> IterationChecks;
  /// The same, with a check for each loop that the planner parallelizes.
  std::vector<MinIterationCheck> ParallelChecks;
  /// If present, the plan runs on one thread where those fail and these pass.
  std::optional<std::vector<MinIterationCheck>> SerialChecks;
  /// What directives and strategies have applied to `Tree`, in order.
  std::vector<Transformation> Applied;
  /// For the directives that are estimated to slow the nest down.
  llvm::MapVector<const Directive *, std::string> Warnings;
  ThreadPartitioning Partitioning = ThreadPartitioning::None;

  /// Whether another plan is faster on data that fits the cache.
  bool OnlyForLargeData = false;
  /// Whether the checks guarantee so many register tiles in a row that the
  /// last, partial one needs no specialized code.
  bool HasLongRows = false;
  /// Whether it has the cache blocks of a contraction, which threads can split
  /// by columns.
  bool HasCacheBlocks = false;

  /// While a strategy with an estimate is applied: the check derived from that
  /// estimate, which the strategy may tighten.
  MinIterationCheck &getDerivedCheck() { return IterationChecks.back(); }
  void record(Transformation T) { Applied.push_back(std::move(T)); }
};

/// What every planning decision can consult.
struct PlanContext {
  const Options &Opts;
  Machine Target;
  Dependences Deps;
  ThreadPartitioning Partitioning = ThreadPartitioning::None;
  /// Whether another kernel takes the data that does not fit the cache.
  bool FitsCache = false;
  /// Whether another strategy has cut the loops down to one block.
  bool IsInBlock = false;
  /// The dimension that must be vectorized, if that is decided.
  std::optional<unsigned> VectorDimension;

  /// Whether flags ask for a plan whatever its estimate.
  bool isForced() const {
    return Opts.ProcessUnprofitable || Opts.RegisterLevel.hasRequestedSizes();
  }
};

/// A dependence that the loop `Id` or its body violates, or null.
const Dependence *findViolationAt(Nest &N, unsigned Id,
                                  const Dependences &Deps);

/// Whether the iterations of the loop `Id` could run in parallel.
bool isParallelLoop(Nest &N, unsigned Id, const Dependences &Deps);

/// Applies `Transform` to the tree, unless that violates a dependence among the
/// loops that replace `Root`.
Result<> applyIfLegal(Plan &P, unsigned Root, const PlanContext &Context,
                      llvm::function_ref<void(Nest &)> Transform);

/// Allocates storage for scalars, packed arrays and accumulators. Calls
/// `OnSkip` for each `pack` directive that cannot be applied.
void assignStorage(
    Plan &P, const PlanContext &Context,
    llvm::function_ref<void(const Directive &, const RejectReason &)> OnSkip);

} // namespace tessera

#endif
