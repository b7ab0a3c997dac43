// For Gram-Schmidt and Householder: brings each block of columns up to date
// while it is in the cache.
#include "polyhedral/plan/CacheBlocking.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/Partition.h"
#include "polyhedral/transform/PositionTiling.h"

using namespace llvm;

namespace tessera {

/// The matrix that each step of the outermost loop sweeps again.
static std::optional<ArrayId> findReusedMatrix(const LoopNestInfo &Info) {
  auto Reused = find_if(Info.Ops, [](const OperationInfo &Op) {
    return Op.getOperation().Element && !Op.varies(0) && Op.varies(1) &&
           Op.varies(2);
  });
  return Reused == Info.Ops.end()
             ? std::nullopt
             : std::optional(Reused->getOperation().Element->Array);
}

/// { [loop variables up to the step] -> the first column that it updates }
static std::optional<isl::aff> findFirstColumn(const LoopNestInfo &Info) {
  return getSingleAff(
      computeInnermostBound(
          projectApproximately(Info.Deepest->Domain, Info.Depth + 2), false)
          .as_pw_multi_aff()
          .at(0));
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  const LoopNestInfo &Info = Model.getInfo();
  if (Info.Levels.size() != 3 || !Context.Opts.FirstLevel.Enabled ||
      any_of(Info.Ops, [](const OperationInfo &Op) {
        return Op.StrideKinds[1] == StrideKind::NonUnit;
      }))
    return rejectAsInapplicable(
        "it is not three loops with unit strides in the middle one");
  std::optional<isl::aff> First = findFirstColumn(Info);
  if (!findReusedMatrix(Info) || !First ||
      getCoefficient(*First, Info.Depth) != 1 ||
      !isParallelLoop(N, Info.Levels[1].Id, Context.Deps))
    return rejectAsInapplicable(
        "its steps do not update the later columns independently");
  return CandidateList{
      {{"columns", tuning::ColumnBlockVectors *
                       Info.getVectorWidth(1, Context.Target.VectorBits)}}};
}

static CostFunction estimateCandidate(const NestCost &Model,
                                      const Parameters &Values,
                                      const PlanContext &) {
  int64_t ColumnCount = Values.at("columns");
  TiledSchedule Schedule{
      {.VectorLevel = 1,
       .VectorWidth = ColumnCount / tuning::ColumnBlockVectors,
       .VectorCount = tuning::ColumnBlockVectors},
      {{Model.getInfo().Levels[1].DimensionId, ColumnCount}},
      {*findReusedMatrix(Model.getInfo())}};
  return [=, &Model](const ProblemSize &Size) {
    return Model.estimateTiled(Schedule, Size) + tuning::BlockedEntryCycles;
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &Values,
                               const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  unsigned ColumnDepth = Info.Depth + 1;
  PackRequest Copy{.Array = *findReusedMatrix(Info),
                   .Selection = PackRequest::Transposed};

  // The rest of a step belongs to the column just before those that it updates.
  isl::pw_aff StepColumn = findFirstColumn(Info)->add_constant(-1);
  BlockDim Columns{Info.Levels[1].Name, Values.at("columns")};
  for (const StatementPath &Path :
       collectStatementsUnder(findLoop(P.Tree, Root).getLoop()))
    Columns.Positions.push_back(
        Path.Loops.size() > 1 && Path.Loops[1]->Id == Info.Levels[1].Id
            ? makeVariable(Path.Stmt->Domain.space(), ColumnDepth)
            : appendDims(StepColumn, Path.Stmt->getDepth()));
  std::vector<unsigned> Parts;
  Result<> Outcome = applyIfLegal(P, Root, Context, [&](Nest &N) {
    tileByPosition(N, Root, Root, Columns);
    StepColumn = StepColumn.pullback(
        buildFloorProjection(N, ColumnDepth, Info.Depth, 1));
    isl::set Earlier =
        StepColumn.lt_set(makeVariable(StepColumn.domain().space(), Info.Depth)
                              .scale(Columns.Size));
    Parts = partitionLoop(
        N, Root, 2, [&](unsigned Part, unsigned, const Statement &S) {
          return appendDims(Part ? Earlier.complement() : Earlier,
                            S.getDepth());
        });
  });
  if (!Outcome)
    return Outcome;
  if (Parts.size() != 2)
    return rejectAsInapplicable("all its columns fit one block");
  if (isPackingEnabled(Info, Context.Opts))
    findLoop(P.Tree, Parts[0]).getLoop().Packs.push_back(Copy);
  P.record(applied::LeftLookingBlocks{Columns.Size});
  for (unsigned Part : Parts)
    if (!searchBlock(
            P,
            findDeepestStatement(findLoop(P.Tree, Part).getLoop()).Loops[1]->Id,
            Context, {"outer-vectorization"}))
      return rejectAsInapplicable("its blocks of columns cannot be vectorized");
  return {};
}

extern const Strategy LeftLookingBlocks{.Name = "left-looking-blocks",
                                        .Enumerate = enumerateCandidates,
                                        .Estimate = estimateCandidate,
                                        .Apply = applyCandidate};

} // namespace tessera
