#include "polyhedral/plan/Fusion.h"
#include "polyhedral/cost/LoopNestInfo.h"
#include "polyhedral/transform/PositionTiling.h"

using namespace llvm;

namespace tessera {

/// The row or the column of `Matrix`, by `Subscript`, that each statement under
/// the loop belongs to.
static std::optional<std::vector<isl::pw_aff>>
getStatementPositions(const LoopCursor &Cursor, ArrayId Matrix,
                      unsigned Subscript) {
  StatementPath Deepest = findDeepestStatement(Cursor.getLoop());
  auto Access = find_if(Deepest.Stmt->Ops, [&](const Operation &Op) {
    return Op.Element && Op.Element->Array == Matrix;
  });
  if (Deepest.Loops.size() != 2 || Access == Deepest.Stmt->Ops.end())
    return std::nullopt;
  unsigned Depth = Cursor.getDepth();
  isl::pw_aff Index = Access->Element->Subscripts[Subscript];
  std::vector<isl::pw_aff> Positions;
  bool IsLater = false;
  for (const StatementPath &Path : collectStatementsUnder(Cursor.getLoop())) {
    IsLater |= Path.Stmt == Deepest.Stmt;
    // Outside a loop over rows, a statement belongs to the first or last row.
    std::optional<isl::pw_aff> Position =
        Path.Loops == Deepest.Loops
            ? Index
            : computePositionBound(*Deepest.Stmt, Index, Depth + 1, IsLater);
    if (!Position)
      return std::nullopt;
    Positions.push_back(appendDims(*Position, Path.Stmt->getDepth()));
  }
  return Positions;
}

/// Appends to `Dims` the blocks along the next subscript of `Matrix`. Returns
/// false if a statement of `Loops` has no position along it.
static bool addBlockDim(Nest &N, ArrayRef<unsigned> Loops, ArrayId Matrix,
                        BlockDim Blocks, std::vector<BlockDim> &Dims) {
  for (unsigned Id : Loops) {
    auto Positions =
        getStatementPositions(findLoop(N, Id), Matrix, Dims.size());
    if (!Positions)
      return false;
    append_range(Blocks.Positions, *Positions);
  }
  Dims.push_back(std::move(Blocks));
  return true;
}

/// Fuses `Loops` by the blocks `Dims`, if that is legal. In a plan with
/// threads, the strips must also be able to run under `Schedule`.
static Result<> fuseByBlocks(Plan &P, ArrayRef<unsigned> Loops,
                             ArrayRef<BlockDim> Dims, ParallelSchedule Schedule,
                             const PlanContext &Context) {
  Nest Trial = P.Tree;
  unsigned Id =
      tileByPosition(Trial, Loops.front(), Loops.back(), Dims).front();
  Loop &Strips = findLoop(Trial, Id).getLoop();
  if (Context.Partitioning != ThreadPartitioning::None) {
    Strips.Kind = Loop::Parallel;
    Strips.Schedule = Schedule;
  }
  if (const Dependence *Violated = findViolationAt(Trial, Id, Context.Deps))
    return reject(RejectKind::Illegal, Violated->Description);
  // `parallelizeOutermostLoops` sets these, once the blocks have their plans.
  Strips.Kind = Loop::Sequential;
  Strips.Schedule = ParallelSchedule::Block;
  P.Tree = std::move(Trial);
  return {};
}

Result<FusedBlockSizes> fuseByStrips(Plan &P, ArrayRef<unsigned> Loops,
                                     const PlanContext &Context) {
  if (!Context.Opts.FirstLevel.Enabled)
    return rejectAsInapplicable("tiling is off");
  LoopNestInfo Info(P.Tree, Loops.front());
  // Strips would cut the register tiles of a reduction short, for no gain.
  if (Context.FitsCache &&
      !all_of(Info.Levels, std::mem_fn(&LoopLevel::IsParallel)))
    return rejectAsInapplicable("its matrix stays in the cache");
  LoopCursor First = findLoop(P.Tree, Loops.front());
  if (Info.Levels.size() != 2 ||
      findLoop(P.Tree, Loops.back()).Index + 1 != First.Index + Loops.size())
    return rejectAsInapplicable("the loops are not adjacent nests of depth 2");
  for (const OperationInfo &Op : Info.Ops) {
    const std::optional<Access> &Element = Op.getOperation().Element;
    std::vector<BlockDim> Dims;
    if (!Element || !Op.varies(0) || !Op.varies(1) ||
        Element->Subscripts.size() != 2 ||
        !P.Tree.Arrays[Element->Array].isProgramMemory() ||
        !addBlockDim(P.Tree, Loops, Element->Array,
                     {"strip", tuning::FusedStripRows}, Dims))
      continue;
    applied::Fusion Record{P.Tree.Arrays[Element->Array].Name};
    FusedBlockSizes Sizes{tuning::FusedStripRows, tuning::FusedStripRows};
    Result<> Fused =
        fuseByBlocks(P, Loops, Dims, ParallelSchedule::Block, Context);
    // A sum down the columns orders the strips, which then run as a pipeline.
    if (!Fused && Context.Partitioning != ThreadPartitioning::None &&
        addBlockDim(P.Tree, Loops, Element->Array,
                    {"columns", tuning::FusedPipelineColumns}, Dims)) {
      Sizes[involvesDims(Element->Subscripts[1], Info.Depth + 1)] =
          tuning::FusedPipelineColumns;
      Fused = fuseByBlocks(P, Loops, Dims, ParallelSchedule::DoAcross, Context);
    }
    if (!Fused)
      return std::unexpected(Fused.error());
    P.record(std::move(Record));
    return Sizes;
  }
  return rejectAsInapplicable("the loops share no matrix");
}

} // namespace tessera
