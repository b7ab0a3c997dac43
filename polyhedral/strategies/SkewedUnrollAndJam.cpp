// For two loops that both carry a recurrence: runs several skewed rows
// together, so that their latencies overlap.
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/LoopTransforms.h"
#include "polyhedral/transform/RegisterTile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tessera {

static Result<CandidateList> enumerateCandidates(Nest &, const NestCost &Model,
                                                 const PlanContext &Context) {
  const LoopNestInfo &Info = Model.getInfo();
  if (Info.Levels.size() != 2 || !Info.Levels[1].HasRecurrence ||
      !Context.Opts.RegisterLevel.Enabled)
    return rejectAsInapplicable(
        "it is not two loops with a recurrence in the inner one");
  auto OperationCount =
      static_cast<double>(count_if(Info.Ops, [](const OperationInfo &Op) {
        return Op.getOperation().Kind != Operation::Invariant;
      }));
  double Latency = Model.getDeepest().getRecurrenceCycles(1);
  double MinLatency = std::max(static_cast<double>(Context.Target.FmaLatency),
                               OperationCount / tuning::IssueWidth);
  if (Latency < MinLatency)
    return reject(RejectKind::Unprofitable,
                  formatv("it is not latency-bound: its recurrence takes "
                          "{0:F1} cycles, and the minimum is {1:F1}",
                          Latency, MinLatency));
  // More rows than the latency needs only compete for the cache's sets.
  int64_t Rows =
      Latency * tuning::IssueWidth > OperationCount * tuning::MinSkewedRows
          ? 2 * tuning::MinSkewedRows
          : tuning::MinSkewedRows;
  CandidateList Candidates;
  for (int64_t Skew = 1; Skew <= tuning::MaxSkew; ++Skew)
    Candidates.push_back({{"rows", Rows}, {"skew", Skew}});
  return Candidates;
}

static CostFunction estimateCandidate(const NestCost &Model,
                                      const Parameters &Values,
                                      const PlanContext &) {
  auto Rows = static_cast<double>(Values.at("rows"));
  auto Skew = static_cast<double>(Values.at("skew"));
  const BodyCost &Body = Model.getDeepest();
  double Cycles =
      std::max(Body.estimateThroughput(1) + tuning::SkewedAddressCycles,
               Body.getRecurrenceCycles(1) / Rows);
  return [=, &Model, &Body](const ProblemSize &Size) {
    // The steps at both ends of a strip, and its last rows, are partial tiles.
    double PartialShare = Rows * Skew / Size.getTripCount(Body.Info.Levels[1]) +
                          Rows / 2 / Size.getTripCount(Body.Info.Levels[0]);
    return Model.estimateWithDeepest(
        Size, overlapWithTraffic(
                  Cycles * (1 + tuning::SkewedPartialSlowdown * PartialShare),
                  Body.estimateLoopTraffic(Size)));
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  int64_t Rows = Values.at("rows");
  MinIterationCheck &Check = P.getDerivedCheck();
  Check.requireTripCount(0, Rows);
  Check.requireTripCount(1, 4 * Rows);
  if (Info.Deepest->getEffect().Type->isIntegerTy() ||
      Rows == tuning::MinSkewedRows)
    Check.requireCount(tuning::MinIterationsForShortRecurrence);
  P.record(applied::SkewedUnrollAndJam{Rows});
  unsigned RowDimension = Info.Levels[0].DimensionId;
  const LoopLevel &Columns = Info.Levels[1];
  return applyIfLegal(P, Root, Context, [&](Nest &N) {
    tileLoops(N, Root, {{RowDimension, Rows}});
    skewLoop(N, Root, Columns.Id, Values.at("skew"));
    applyRegisterTiling(
        N, Root,
        {{{RowDimension, Rows}, {Columns.DimensionId, 0}}, RowDimension, 1});
  });
}

extern const Strategy SkewedUnrollAndJam{.Name = "skewed-unroll-and-jam",
                                         .Enumerate = enumerateCandidates,
                                         .Estimate = estimateCandidate,
                                         .Apply = applyCandidate};

} // namespace tessera
