#include "polyhedral/plan/InnerVectors.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/transform/Partition.h"

using namespace llvm;

namespace tessera {

std::optional<RegisterTileShape>
chooseInnerVectors(const LoopNestInfo &Info, const PlanContext &Context) {
  unsigned Inner = Info.getInnermostLevel();
  int64_t Width = Info.getVectorWidth(Inner, Context.Target.VectorBits);
  const LoopLevel &Row = Info.Levels.back();
  if (!Context.Opts.RegisterLevel.Enabled || Width == 1 || !Row.IsParallel ||
      (Row.MaxTripCount &&
       Row.MaxTripCount <
           (Row.IsInTile ? Width
                         : std::max(Width, tuning::MaxFullUnrollCount))) ||
      Row.IsWindow || Info.Deepest->IsBoundary ||
      Info.Deepest->Domain.involves_locals() ||
      any_of(Info.Ops, [&](const OperationInfo &Op) {
        return (Op.StrideKinds[Inner] == StrideKind::NonUnit &&
                !Op.isGather(Inner)) ||
               (!Op.getOperation().Element && Op.getOperation().needsGuard() &&
                !isSquareRoot(*Op.getOperation().Source));
      }))
    return std::nullopt;
  return RegisterTileShape{{{Row.DimensionId, Width}}, Row.DimensionId, Width};
}

applied::Vectorization describeInnerVectors(const LoopNestInfo &Info,
                                            const RegisterTileShape &Shape) {
  return {Info.Levels.back().Name, Shape.VectorWidth};
}

Result<> vectorizeLoop(Plan &P, unsigned Id, const RegisterTileShape &Shape,
                       const PlanContext &Context) {
  const Loop &Row = findLoop(P.Tree, Id).getLoop();
  const Statement &First = *Row.Children.front().getStatement();
  // The pieces of the domain may differ in the rows that they have.
  unsigned Dim = First.getDepth() - 1;
  bool IsInterval = computeSimpleHull(First.Domain)
                        .intersect(eliminateDim(First.Domain, Dim))
                        .is_subset(First.Domain);
  if (Row.Children.size() == 1 && IsInterval &&
      P.Tree.Arrays[First.getEffect().Element->Array].isProgramMemory() &&
      isParallelLoop(P.Tree, Id, Context.Deps)) {
    vectorizeWithOverlappedTail(P.Tree, Id, Shape.VectorWidth);
    return {};
  }
  return applyIfLegal(P, Id, Context,
                      [&](Nest &N) { applyRegisterTiling(N, Id, Shape); });
}

/// Unrolls and jams several rows of a block, which then share their loads.
static bool vectorizeSweep(Plan &P, unsigned Root, const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  std::optional<RegisterTileShape> Shape = chooseInnerVectors(Info, Context);

  // In a taller block each row has neighbours in other planes, and more rows
  // would be too many streams to prefetch.
  int64_t Rows = Info.Levels[0].MaxTripCount == tuning::MaxJammedRows
                     ? tuning::MaxJammedRows
                     : 2;
  const isl::set &Points = Info.Deepest->Domain;
  if (!Shape || Info.Statements.size() > 1 || !Info.Levels[0].IsParallel ||
      Info.Levels[0].MaxTripCount % Rows || Points.n_basic_set() > 1 ||
      !P.Tree.Arrays[Info.Deepest->getEffect().Element->Array]
           .isProgramMemory() ||
      !Info.isRectangular(0) || !isParallelLoop(P.Tree, Root, Context.Deps) ||
      !isParallelLoop(P.Tree, Info.Levels[1].Id, Context.Deps))
    return false;
  P.record(describeInnerVectors(Info, *Shape));
  unsigned Dim = Info.Depth + 1;
  TileDim Across{Info.Levels[0].DimensionId, Rows};
  TileDim Along{Info.Levels[1].DimensionId, 0};
  tileLoops(P.Tree, Root, Across);
  // The rows at a boundary run one by one, as masks would be slower.
  isl::set Block = projectApproximately(
      findDeepestStatement(findLoop(P.Tree, Root).getLoop()).Stmt->Domain,
      Dim + 1);
  Block = Block.gist(appendDims(projectApproximately(Block, Dim), Dim + 1));
  auto HasRow = [&](int64_t Row) {
    return appendDims(eliminateDim(boundDim(Block, Dim, Row, Row), Dim),
                      Dim + 2);
  };
  isl::set Whole = HasRow(0).intersect(HasRow(Rows - 1));
  isl::set Tiles[] = {HasRow(0).complement(), Whole, HasRow(0).subtract(Whole)};
  for (unsigned Part :
       partitionLoop(P.Tree, Root, std::size(Tiles),
                     [&](unsigned Selected, unsigned, const Statement &) {
                       return Tiles[Selected];
                     })) {
    StatementPath Sweep =
        findDeepestStatement(findLoop(P.Tree, Part).getLoop());
    unsigned Row = Sweep.Loops.back()->Id;
    if (Sweep.Stmt->Domain.is_subset(Whole))
      applyRegisterTiling(P.Tree, Part, {{Across, Along}});
    vectorizeWithOverlappedTail(P.Tree, Row, Shape->VectorWidth);
  }
  return true;
}

bool vectorizeInnermostLoops(Plan &P, unsigned Root,
                             const PlanContext &Context) {
  std::vector<std::pair<unsigned, std::optional<unsigned>>> Rows;
  for (const LoopCursor &Cursor : collectLoops(P.Tree.Root)) {
    if (none_of(Cursor.OuterLoops,
                [&](const Loop *L) { return L->Id == Root; }) ||
        !Cursor.getLoop().isInnermost() ||
        Cursor.getLoop().Kind != Loop::Sequential ||
        any_of(Cursor.OuterLoops, std::mem_fn(&Loop::HoldsRegisterTile)))
      continue;
    const Loop &Around = *Cursor.OuterLoops.back();
    bool IsSweep = Around.Children.size() == 1 && Around.Extent &&
                   Around.Kind == Loop::Sequential;
    Rows.emplace_back(Cursor.getLoop().Id,
                      IsSweep ? std::optional(Around.Id) : std::nullopt);
  }
  return count_if(Rows, [&](const auto &Row) {
    auto [Id, Sweep] = Row;
    if (Sweep && vectorizeSweep(P, *Sweep, Context))
      return true;
    LoopNestInfo Info(P.Tree, Id);
    std::optional<RegisterTileShape> Shape = chooseInnerVectors(Info, Context);
    if (!Shape || !vectorizeLoop(P, Id, *Shape, Context))
      return false;
    P.record(describeInnerVectors(Info, *Shape));
    return true;
  });
}

} // namespace tessera
