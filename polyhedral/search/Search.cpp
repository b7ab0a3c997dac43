#include "polyhedral/search/Search.h"
#include "polyhedral/search/StrategyTable.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tessera {

RejectReason chooseReason(const RejectReason &First,
                          const RejectReason &Second) {
  // A dependence and a limit are equally specific.
  auto GetRank = [](const RejectReason &Reason) {
    return std::min(Reason.Kind, RejectKind::Illegal);
  };
  return GetRank(Second) > GetRank(First) ? Second : First;
}

std::vector<unsigned> getLoopIds(ArrayRef<Node> Nodes) {
  std::vector<unsigned> Ids;
  for (const Node &Child : Nodes)
    if (Child.getLoop())
      Ids.push_back(Child.getLoop()->Id);
  return Ids;
}

namespace {

struct Candidate {
  const Strategy *Owner = nullptr;
  Parameters Values;
  CostFunction Cost;
  SampledCost Estimate;
  /// The lowest is best.
  double Score = 0;
};

/// A candidate that has been applied to a copy of the plan.
struct Outcome {
  Plan Planned;
  SampledCost Cost;
  double Score = 0;
};

/// The search of one loop.
class LoopSearch {
public:
  LoopSearch(Plan &P, unsigned Root, const PlanContext &Context)
      : P(P), Root(Root), Context(Context), Model(P.Tree, Root, Context.Target),
        Source(sampleCost(Model,
                          std::bind_front(&NestCost::estimateSource, &Model))) {
  }

  const LoopNestInfo &getInfo() const { return Model.getInfo(); }
  /// Chooses among the candidates of `Strategies`, which are `Given` or else
  /// enumerated. Replaces the plan on success.
  Result<> run(ArrayRef<const Strategy *> Strategies,
               const Parameters *Given = nullptr);

private:
  std::optional<Outcome> search(ArrayRef<const Strategy *> Strategies,
                                const Parameters *Given);
  std::optional<Outcome> replay(ArrayRef<const Strategy *> Strategies);
  std::vector<Candidate> enumerate(const Strategy &S, const Parameters *Given);
  Candidate estimate(const Strategy &S, const Parameters &Values) const;
  std::optional<Outcome> apply(const Candidate &C,
                               ArrayRef<Decision> Children = {});
  void recordRejection(const Strategy &S, RejectReason Rejected);

  Plan &P;
  unsigned Root;
  const PlanContext &Context;
  NestCost Model;
  SampledCost Source;
  /// The number of strategies that have offered candidates with an estimate.
  size_t EstimatedCount = 0;
  RejectReason Reason =
      rejectAsInapplicable("no strategy applies to its accesses").error();
};

} // namespace

/// A transformation throws if the loops do not suit it.
template <typename Action>
static auto catchRejection(Action Run) -> decltype(Run()) {
  try {
    return Run();
  } catch (const RejectReason &Reason) {
    if (Reason.isInternalError())
      throw;
    return std::unexpected(Reason);
  }
}

void LoopSearch::recordRejection(const Strategy &S, RejectReason Rejected) {
  if (is_contained(Context.Opts.Dumps, Stage::Rejections))
    outs() << S.Name << ' ' << Root << ": " << Rejected.Message << '\n';
  if (!Rejected.Location)
    Rejected.Location = findLoop(P.Tree, Root).getLoop().Location;
  Reason = chooseReason(Reason, Rejected);
}

Candidate LoopSearch::estimate(const Strategy &S,
                               const Parameters &Values) const {
  Candidate C{&S, Values};
  if (S.Estimate) {
    C.Cost = S.Estimate(Model, Values, Context);
    C.Estimate = sampleCost(Model, C.Cost);
    C.Score = C.Estimate.getScore() *
              (S.IsDecomposition ? tuning::DecompositionPenalty : 1);
  }
  return C;
}

std::vector<Candidate> LoopSearch::enumerate(const Strategy &S,
                                             const Parameters *Given) {
  Result<CandidateList> Listed = CandidateList{Given ? *Given : Parameters{}};
  if (!Given && S.Enumerate)
    Listed =
        catchRejection([&] { return S.Enumerate(P.Tree, Model, Context); });
  if (!Listed) {
    recordRejection(S, Listed.error());
    return {};
  }
  std::vector<Candidate> Candidates;
  for (const Parameters &Values : *Listed) {
    Candidate &C = Candidates.emplace_back(estimate(S, Values));
    if (!S.IsDecomposition)
      C.Score *=
          1 + tuning::CandidateOrderPenalty *
                  static_cast<double>(Candidates.size() - 1 + EstimatedCount);
    if (C.Cost && is_contained(Context.Opts.Dumps, Stage::Costs))
      outs() << formatv("{0:F2} {1:F2} ", Source.Medium / C.Estimate.Medium,
                        Source.Large / C.Estimate.Large)
             << printDecisions(Decision{S.Name.str(), Root, Values});
  }
  EstimatedCount += S.Estimate && !Candidates.empty();
  return Candidates;
}

/// A replay takes `Children` as given, and a search finds them.
std::optional<Outcome> LoopSearch::apply(const Candidate &C,
                                         ArrayRef<Decision> Children) {
  const Strategy &S = *C.Owner;
  Plan Trial = P;
  Trial.Decisions.clear();
  Trial.Cost = {};
  if (P.DecisionsToReplay)
    Trial.DecisionsToReplay = Children;
  bool HasOwnCost = C.Cost && !S.IsDecomposition;
  if (Result<> Applied = catchRejection([&] {
        if (HasOwnCost)
          Trial.IterationChecks.push_back(
              Context.isForced() ? createTrivialCheck(getInfo())
                                 : deriveIterationCheck(Model, C.Cost));
        return S.Apply(Trial, Root, C.Values, Context);
      });
      !Applied) {
    recordRejection(S, Applied.error());
    return std::nullopt;
  }
  Decision Made{S.Name.str(), Root, C.Values,
                std::exchange(Trial.Decisions, P.Decisions)};
  Trial.Decisions.push_back(std::move(Made));
  if (P.DecisionsToReplay)
    Trial.DecisionsToReplay = P.DecisionsToReplay->drop_front();
  SampledCost PartsCost = std::exchange(Trial.Cost, P.Cost);
  if (HasOwnCost)
    return Outcome{std::move(Trial), C.Estimate, C.Score};
  return Outcome{std::move(Trial), PartsCost,
                 PartsCost.getScore() * tuning::DecompositionPenalty};
}

/// Replays the next decision, if it applies one of `Strategies` to the root.
std::optional<Outcome>
LoopSearch::replay(ArrayRef<const Strategy *> Strategies) {
  if (P.DecisionsToReplay->empty())
    return std::nullopt;
  const Decision &Next = P.DecisionsToReplay->front();
  const Strategy &S = getStrategy(Next.Strategy);
  if (Next.LoopId != Root || !is_contained(Strategies, &S))
    return std::nullopt;
  return apply(estimate(S, Next.Values), Next.Children);
}

/// Applies candidates from the best estimate down, as each costs a legality
/// check, until none of the rest can beat the best outcome.
std::optional<Outcome> LoopSearch::search(ArrayRef<const Strategy *> Strategies,
                                          const Parameters *Given) {
  std::vector<Candidate> Candidates;
  for (const Strategy *S : Strategies)
    for (Candidate &C : enumerate(*S, Given))
      if (C.Cost || S->IsDecomposition)
        Candidates.push_back(std::move(C));
      else if (std::optional<Outcome> Prepared = apply(C))
        return Prepared;
  std::ranges::stable_sort(Candidates, {}, &Candidate::Score);

  std::optional<Outcome> Best;
  for (const Candidate &C : Candidates) {
    if (Best && C.Score >= Best->Score)
      break;
    if (Result<> Profitable =
            C.Owner->IsDecomposition || Context.isForced()
                ? Result<>()
                : checkProfitable(Model, C.Cost, C.Owner->MinSpeedup);
        !Profitable) {
      recordRejection(*C.Owner, Profitable.error());
      continue;
    }
    if (std::optional<Outcome> Applied = apply(C);
        Applied && (!Best || Applied->Score < Best->Score))
      Best = std::move(Applied);
  }
  return Best;
}

Result<> LoopSearch::run(ArrayRef<const Strategy *> Strategies,
                         const Parameters *Given) {
  std::optional<Outcome> Best =
      P.DecisionsToReplay ? replay(Strategies) : search(Strategies, Given);
  if (Best)
    P = std::move(Best->Planned);
  // The caller searches the loop again if a given strategy fails.
  if (Best || !Given)
    P.Cost += Best ? Best->Cost : Source;
  return Best ? Result<>() : std::unexpected(Reason);
}

Result<> applyStrategy(Plan &P, StringRef Name, unsigned Root,
                       const Parameters &Values, const PlanContext &Context) {
  return LoopSearch(P, Root, Context).run(&getStrategy(Name), &Values);
}

Result<> searchLoop(Plan &P, unsigned Root, const PlanContext &Context,
                    ArrayRef<StringRef> Names) {
  LoopSearch Search(P, Root, Context);
  std::vector<const Strategy *> Strategies;
  for (StringRef Name : Names)
    Strategies.push_back(&getStrategy(Name));
  if (Names.empty() && !findLoop(P.Tree, Root).getLoop().isInnermost())
    Strategies = selectStrategies(P.Tree, Search.getInfo(), Context);
  return Search.run(Strategies);
}

Result<> searchSiblings(Plan &P, ArrayRef<unsigned> Loops,
                        const PlanContext &Context) {
  if (Loops.size() > 1 && !Context.IsInBlock &&
      applyStrategy(P, "strip-fusion", Loops.front(),
                    {{"last", Loops.back()}, {"count", std::ssize(Loops)}},
                    Context))
    return {};
  Result<> Outcome =
      rejectAsInapplicable("no strategy applies to its accesses");
  for (unsigned Id : Loops)
    if (Result<> Planned = searchLoop(P, Id, Context))
      Outcome = Planned;
    else if (!Outcome)
      Outcome = std::unexpected(chooseReason(Outcome.error(), Planned.error()));
  return Outcome;
}

Result<> searchBlock(Plan &P, unsigned Root, PlanContext Context,
                     ArrayRef<StringRef> Names) {
  SaveAndRestore Checks(P.IterationChecks);
  Context.IsInBlock = true;
  return searchLoop(P, Root, Context, Names);
}

} // namespace tessera
