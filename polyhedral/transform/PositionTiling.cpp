#include "polyhedral/transform/PositionTiling.h"
#include "polyhedral/transform/LoopTransforms.h"

using namespace llvm;

namespace tessera {

namespace {
/// A loop that iterates over one dimension of a block.
struct PointLoop {
  unsigned Id;
  unsigned Dim;
  /// The position minus the loop's variable, as a function of the variables up
  /// to that one.
  isl::aff Offset;
};
} // namespace

/// Returns `Position - Variable`, if it is equal for all statements in `L`.
static std::optional<isl::aff> findCommonOffset(const Loop &L,
                                                unsigned Variable,
                                                ArrayRef<StatementPath> Paths,
                                                const BlockDim &Dim) {
  std::optional<isl::aff> Common;
  for (auto [P, Position] : zip_equal(Paths, Dim.Positions)) {
    if (!is_contained(P.Loops, &L))
      continue;
    isl::pw_aff Offset =
        Position.sub(makeVariable(P.Stmt->Domain.space(), Variable));
    if (involvesDims(Offset, Variable, P.Stmt->getDepth() - Variable))
      return std::nullopt;
    std::optional<isl::aff> Single =
        getSingleAff(truncateDims(Offset, Variable + 1));
    if (!Single || (Common && !isPlainEqual(*Common, *Single)))
      return std::nullopt;
    Common = Single;
  }
  return Common;
}

isl::multi_aff buildFloorProjection(const Nest &N, unsigned OldDimCount,
                                    unsigned Depth, unsigned Count) {
  isl::space Space = N.getSpace(OldDimCount + Count);
  std::vector<isl::aff> Variables = makeVariables(Space, OldDimCount + Count);
  Variables.erase(Variables.begin() + Depth, Variables.begin() + Depth + Count);
  return makeMultiAff(Space, Variables);
}

std::optional<isl::pw_aff> computePositionBound(const Statement &S,
                                                const isl::pw_aff &Position,
                                                unsigned OuterDepth,
                                                bool IsMax) {
  if (!involvesDims(Position, OuterDepth, S.getDepth() - OuterDepth))
    return truncateDims(Position, OuterDepth);
  std::vector<isl::pw_aff> Parts;
  append_range(Parts, makeVariables(S.Domain.space(), OuterDepth));
  Parts.push_back(Position);
  return getSingleAff(
      computeInnermostBound(makeGraph(S.Domain, Parts).range(), IsMax)
          .as_pw_multi_aff()
          .at(0));
}

std::optional<std::vector<isl::pw_aff>> computePositions(
    ArrayRef<StatementPath> Paths, unsigned Depth,
    function_ref<std::optional<isl::pw_aff>(const Statement &)> GetPosition) {
  std::vector<std::optional<isl::pw_aff>> Explicit;
  for (const StatementPath &P : Paths)
    Explicit.push_back(GetPosition(*P.Stmt));
  std::vector<isl::pw_aff> Positions;
  for (auto [Index, P] : enumerate(Paths)) {
    size_t Other = Index;
    while (Other < Paths.size() && !Explicit[Other])
      ++Other;
    while (Other && (Other == Paths.size() || !Explicit[Other]))
      --Other;
    std::optional<isl::pw_aff> Position = Explicit[Other];
    if (Position && Other != Index)
      Position =
          computePositionBound(*Paths[Other].Stmt, *Position,
                               Depth + getCommonDepth(P, Paths[Other]), false);
    if (!Position)
      return std::nullopt;
    Positions.push_back(appendDims(*Position, P.Stmt->getDepth()));
  }
  return Positions;
}

std::vector<unsigned> tileByPosition(Nest &N, unsigned First, unsigned Last,
                                     ArrayRef<BlockDim> Dims) {
  LoopCursor Cursor = findLoop(N, First);
  unsigned Depth = Cursor.getDepth();
  auto Begin = Cursor.Siblings->begin() + Cursor.Index;
  auto End = Cursor.Siblings->begin() + findLoop(N, Last).Index + 1;
  Body Nested(std::make_move_iterator(Begin), std::make_move_iterator(End));
  std::vector<StatementPath> Paths = collectStatements(Nested);

  std::vector<PointLoop> Points;
  for (const LoopCursor &Inner : collectLoops(Nested)) {
    Inner.getLoop().Iterations.reset();
    for (unsigned Dim : reverse(seq<unsigned>(Dims.size())))
      if (std::optional<isl::aff> Offset = findCommonOffset(
              Inner.getLoop(), Depth + Inner.getDepth(), Paths, Dims[Dim])) {
        Points.push_back({Inner.getLoop().Id, Dim, *Offset});
        break;
      }
  }
  for (auto [Index, P] : enumerate(Paths)) {
    isl::multi_aff Substitution =
        buildFloorProjection(N, P.Stmt->getDepth(), Depth, Dims.size());
    P.Stmt->substitute(Substitution);
    for (auto [Floor, Dim] : enumerate(Dims))
      P.Stmt->Domain = P.Stmt->Domain.intersect(getIntervalPreimage(
          Dim.Positions[Index].pullback(Substitution),
          makeVariable(P.Stmt->Domain.space(), Depth + Floor).scale(Dim.Size),
          Dim.Size));
  }

  std::vector<unsigned> Ids(Dims.size());
  for (unsigned Dim : reverse(seq<unsigned>(Dims.size()))) {
    Loop Floor = N.createLoop(Dims[Dim].Name + "_floor");
    Floor.IsFloor = true;
    Floor.Children = std::exchange(Nested, {});
    Ids[Dim] = Floor.Id;
    Nested.emplace_back(std::move(Floor));
  }
  *Begin = std::move(Nested.front());
  Cursor.Siblings->erase(Begin + 1, End);

  // Inner loops first, while their offsets still refer to the old variables.
  for (const auto &[Id, Dim, Offset] : reverse(Points)) {
    LoopCursor Point = findLoop(N, Id);
    isl::space Space = N.getSpace(Point.getDepth() + 1);
    substituteVariable(
        Point.getNode(), Point.getDepth(),
        makeVariable(Space, Point.getDepth())
            .add(makeVariable(Space, Depth + Dim).scale(Dims[Dim].Size))
            .sub(Offset.pullback(buildFloorProjection(
                N, getInputDimCount(Offset), Depth, Dims.size()))));
    Point.getLoop().Extent = Dims[Dim].Size;
  }
  return Ids;
}

} // namespace tessera
