#include "polyhedral/transform/RegisterTile.h"
#include "polyhedral/transform/LoopTransforms.h"

using namespace llvm;

namespace tessera {

std::vector<unsigned> applyRegisterTiling(Nest &N, unsigned Root,
                                          const RegisterTileShape &Shape) {
  std::vector<unsigned> Floors = tileLoops(N, Root, Shape.FloorDims);
  Loop &TileLoop = findLoop(N, Floors.back()).getLoop();
  TileLoop.HoldsRegisterTile = true;

  std::vector<Loop> Points;
  for (const TileDim &Dim : Shape.FloorDims) {
    if (!Dim.Size)
      continue;
    std::vector<LoopCursor> Nested = collectLoops(TileLoop.Children);
    const Loop &Old = find_if(Nested, [&](const LoopCursor &Cursor) {
                        return Cursor.getLoop().DimensionId == Dim.DimensionId;
                      })->getLoop();
    bool IsVectorDim = Dim.DimensionId == Shape.VectorDimension;
    Points.push_back({.DimensionId = Dim.DimensionId,
                      .Name = Old.Name,
                      .Kind = IsVectorDim ? Loop::Vector : Loop::UnrollAndJam,
                      .Extent = Dim.Size,
                      .VectorWidth = IsVectorDim ? Shape.VectorWidth : 1});
  }
  stable_sort(Points,
              [](const Loop &A, const Loop &B) { return A.Kind < B.Kind; });
  sinkLoops(N, Floors.back(), Points);
  if (Shape.MatrixReduction) {
    // The reduction loop goes between the rows and the lanes, which is the
    // layout that both packed operands need.
    StatementPath Deepest =
        findDeepestStatement(findLoop(N, Floors.back()).getLoop());
    Loop &Reduction = *Deepest.Loops.end()[-3];
    Points.insert(Points.begin() + 1, {.DimensionId = Reduction.DimensionId,
                                       .Name = Reduction.Name,
                                       .Kind = Loop::MatrixReduction,
                                       .Extent = Shape.MatrixReduction->Size,
                                       .VectorWidth = 1});
    sinkLoops(N, tileLoops(N, Reduction.Id, *Shape.MatrixReduction).front(),
              Points);
  }
  return Floors;
}

void vectorizeWithOverlappedTail(Nest &N, unsigned Id, int64_t Width) {
  LoopCursor Cursor = findLoop(N, Id);
  Loop &Row = Cursor.getLoop();
  Statement &S = *findDeepestStatement(Row).Stmt;
  unsigned Lane = S.getDepth();
  isl::space Space = N.getSpace(Lane + 1);
  isl::set Starts = appendDims(S.Domain, Lane + 1);
  std::vector<isl::aff> Old = makeVariables(Space, Lane);
  Old[Cursor.getDepth()] =
      Old[Cursor.getDepth()].add(makeVariable(Space, Lane));
  S.substitute(makeMultiAff(Space, Old));
  S.Domain = boundDim(S.Domain.intersect(Starts), Lane, 0, Width - 1);

  Loop Lanes = N.createLoop(Row.Name + "_lane");
  Lanes.Kind = Loop::Vector;
  Lanes.Extent = Lanes.VectorWidth = Width;
  Body &Nested = findDeepestStatement(Row).Loops.back()->Children;
  Lanes.Children = std::exchange(Nested, {});
  Nested.emplace_back(std::move(Lanes));
  Row.HasOverlappedTail = Row.HoldsRegisterTile = true;
}

} // namespace tessera
