// Runs the iterations of a loop in vector lanes, whatever control flow they
// have, as a compiler for the SPMD model does.
#ifndef TESSERA_SPMD_VECTORIZER_H
#define TESSERA_SPMD_VECTORIZER_H

#include "polyhedral/Options.h"
#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/spmd/Plan.h"
#include <map>

namespace tessera::spmd {

/// A cheap test of whether `L` may gain, before its callees are inlined.
/// `Filter` must admit callees of `MaxInlinedInstructions`.
bool isCandidate(const Loop &L, CandidateFilter &Filter);

class Vectorizer {
public:
  Vectorizer(const Machine &Target, const Options &Opts,
             CandidateFilter &Filter, llvm::FunctionAnalysisManager &FAM)
      : Target(Target), Opts(Opts), Filter(Filter), FAM(FAM) {}

  /// Throws a RejectReason unless `L` gains, and more than the loops inside it
  /// would by themselves.
  std::unique_ptr<Plan> planLoop(Loop &L, llvm::ScalarEvolution &SE);
  /// Must be called when the loop analysis that plans refer to is rebuilt.
  void forgetPlans();

private:
  using Outcome = Result<std::unique_ptr<Plan>>;

  Outcome &getOutcome(Loop &L, llvm::ScalarEvolution &SE);
  /// Nothing if `L` is rejected.
  std::optional<Estimate> findEstimate(Loop &L, llvm::ScalarEvolution &SE);
  /// The cycles of the loops inside `L` as Clang compiles them, and in lanes.
  std::pair<double, double> estimateInnerLoops(const Loop &L,
                                               llvm::ScalarEvolution &SE);
  void restrictToShortRows(Plan &P, llvm::ScalarEvolution &SE);
  std::unique_ptr<Plan> planAlone(Loop &L, llvm::ScalarEvolution &SE);

  const Machine &Target;
  const Options &Opts;
  CandidateFilter &Filter;
  llvm::FunctionAnalysisManager &FAM;
  /// By header. A loop is planned before any loop inside it changes.
  std::map<const llvm::BasicBlock *, Outcome> Outcomes;
};

/// For the report, such as "ran 16 iterations of 'i' in lanes".
std::string describePlan(const Plan &P, llvm::StringRef CounterName);

} // namespace tessera::spmd

#endif
