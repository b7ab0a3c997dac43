// Cuts in-place sweeps and tables into skewed blocks, which threads can run as
// a doacross pipeline.
#include "polyhedral/dependences/Distances.h"
#include "polyhedral/plan/Grid.h"
#include "polyhedral/plan/Strategy.h"

using namespace llvm;

namespace tessera {

/// Rows that overwrite one another cannot run on two threads.
static bool writesDistinctRows(const LoopNestInfo &Info) {
  return any_of(Info.Statements, [&](const Statement *S) {
    const Access &Written = *S->getEffect().Element;
    return Info.N.Arrays[Written.Array].isProgramMemory() &&
           any_of(Written.Subscripts, [&](const isl::pw_aff &Subscript) {
             return getCoefficient(Subscript, Info.Depth).value_or(0);
           });
  });
}

static Result<CandidateList> enumerateCandidates(Nest &, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (Context.Partitioning == ThreadPartitioning::None)
    return rejectAsInapplicable("the plan has no threads");
  const LoopNestInfo &Info = Model.getInfo();
  if (!Info.Levels.back().HasRecurrence || Info.Levels[0].IsParallel)
    return rejectAsInapplicable("its outermost or innermost loop is parallel");
  if (Info.Levels.size() == 2 && !writesDistinctRows(Info))
    return rejectAsInapplicable("its rows overwrite one another");
  return CandidateList(1);
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  P.IterationChecks.push_back(createTrivialCheck(Info));
  // Either the rows and columns of a table, or else time steps by strips of
  // rows.
  bool IsTable = Info.Levels.size() == 2;
  LoopCursor Cursor = findLoop(P.Tree, Root);
  BlockDim Outer{Info.Levels[0].Name, IsTable ? tuning::PipelineBlockRows : 1};
  for (const StatementPath &Path : collectStatementsUnder(Cursor.getLoop()))
    Outer.Positions.emplace_back(
        makeVariable(Path.Stmt->Domain.space(), Info.Depth));
  Result<std::vector<BlockDim>> Grid =
      mapToGrid(P.Tree, Cursor, Info.Levels.size() - 1);
  if (!Grid)
    return std::unexpected(Grid.error());
  BlockDim &Inner = Grid->front();
  Inner.Name = Info.Levels[1].Name;
  Inner.Size =
      IsTable ? tuning::PipelineBlockColumns : tuning::PipelineBlockRows;
  if (!skewToNonNegativeDistances(P.Tree, Context.Deps, Cursor,
                                  Inner.Positions))
    return rejectAsInapplicable("no skew makes its dependences point forward");
  if (Result<> Tiled = applyIfLegal(
          P, Root, Context,
          [&](Nest &N) { tileByPosition(N, Root, Root, {Outer, Inner}); });
      !Tiled)
    return Tiled;
  // The pipeline pays even if the blocks stay as they are.
  std::ignore = searchBlock(P, Root, Context);
  return {};
}

extern const Strategy PipelinedBlocks{.Name = "pipelined-blocks",
                                      .Enumerate = enumerateCandidates,
                                      .Apply = applyCandidate};

} // namespace tessera
