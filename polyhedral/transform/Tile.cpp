#include "polyhedral/transform/Tile.h"

using namespace llvm;

namespace tessera {
namespace {

/// For each loop from the root inward, its index among the tiled dimensions.
using Path = SmallVector<std::optional<unsigned>, 8>;

class Tiler {
public:
  Tiler(Nest &N, unsigned Root, ArrayRef<TileDim> Dims, TilingOptions Opts)
      : N(N), Cursor(findLoop(N, Root)), Depth(Cursor.getDepth()), Dims(Dims),
        Opts(Opts) {}
  std::vector<unsigned> run();

private:
  std::optional<unsigned> findTileDim(const Loop &L) const;
  void findBand();
  isl::aff computeOrigin(unsigned Dim, const isl::set &Iterations) const;
  isl::multi_aff buildSubstitution(const Path &Loops) const;
  isl::set restrictToTile(isl::set Set, const Path &Loops) const;
  isl::set computeBoundaryTile(unsigned Dim, bool IsLast) const;
  isl::set computeCompleteTiles() const;
  void rewrite(Statement &S, const Path &Loops);
  void rewrite(Node Old, Path Loops, Body &Output);
  Loop createFloorLoop(unsigned Dim);

  Nest &N;
  LoopCursor Cursor;
  unsigned Depth;
  ArrayRef<TileDim> Dims;
  TilingOptions Opts;

  /// The path to the deepest statement that all tiled loops enclose.
  SmallVector<Loop *, 8> Band;
  Path BandPath;
  std::vector<isl::aff> Origins;
  /// The iterations of the band's last loop, in the new variables.
  isl::set Points;
  std::optional<isl::set> Complete;
  bool PastBand = false;
};

} // namespace

std::optional<unsigned> Tiler::findTileDim(const Loop &L) const {
  for (auto [Position, Dim] : enumerate(Dims))
    if (Dim.DimensionId == L.DimensionId)
      return Position;
  return std::nullopt;
}

void Tiler::findBand() {
  size_t MaxDepth = 0;
  for (StatementPath P : collectStatements(Cursor.getLoop().Children)) {
    P.Loops.insert(P.Loops.begin(), &Cursor.getLoop());
    auto IsTiled = [&](const Loop *L) { return findTileDim(*L).has_value(); };
    if (static_cast<size_t>(count_if(P.Loops, IsTiled)) != Dims.size() ||
        P.Loops.size() <= MaxDepth)
      continue;
    MaxDepth = P.Loops.size();
    Band = P.Loops;
    while (!IsTiled(Band.back()))
      Band.pop_back();
  }
  if (Band.empty())
    throwRejection("the loops are not nested in one another");
  for (const Loop *L : Band)
    BandPath.push_back(findTileDim(*L));
}

/// { [outer loop variables] -> start of the first tile }
isl::aff Tiler::computeOrigin(unsigned Dim, const isl::set &Iterations) const {
  unsigned Level = find(BandPath, Dim) - BandPath.begin();
  isl::aff Zero = makeConstant(N.getSpace(Depth), 0);
  if (!Dims[Dim].Size || (Band[Level]->Extent && !Opts.AlignToLowerBound))
    return Zero;
  isl::set Values = projectOut(
      Opts.AlignToLowerBound ? getIterations(*Band[Level], Depth + Level)
                             : projectOntoPrefix(Iterations, Depth + Level + 1),
      Depth, Level);
  return getSingleAff(computeInnermostBound(
                          projectApproximately(Values, Depth + 1), false)
                          .as_pw_multi_aff()
                          .at(0))
      .value_or(Zero);
}

/// { [outer, floors, remaining loops] -> [outer, old loops] }
isl::multi_aff Tiler::buildSubstitution(const Path &Loops) const {
  unsigned Next = Depth + Dims.size();
  isl::space Space =
      N.getSpace(Next + count_if(Loops, [&](std::optional<unsigned> Dim) {
                   return !Dim || Dims[*Dim].Size;
                 }));
  std::vector<isl::aff> Old = makeVariables(Space, Depth);
  isl::multi_aff Outer = makeMultiAff(Space, Old);
  for (std::optional<unsigned> Dim : Loops)
    if (!Dim)
      Old.push_back(makeVariable(Space, Next++));
    else if (!Dims[*Dim].Size)
      Old.push_back(makeVariable(Space, Depth + *Dim));
    else
      Old.push_back(makeVariable(Space, Depth + *Dim)
                        .scale(Dims[*Dim].Size)
                        .add(makeVariable(Space, Next++))
                        .add(Origins[*Dim].pullback(Outer)));
  return makeMultiAff(Space, Old);
}

isl::set Tiler::restrictToTile(isl::set Set, const Path &Loops) const {
  unsigned Variable = Depth + Dims.size();
  for (std::optional<unsigned> Dim : Loops)
    if (!Dim)
      ++Variable;
    else if (Dims[*Dim].Size)
      Set = boundDim(Set, Variable++, 0, Dims[*Dim].Size - 1);
  return Set;
}

/// Returns the first value of the floor `Dim` (the last if `IsLast`) for each
/// value of the outer floors, or zero where the loop is empty.
isl::set Tiler::computeBoundaryTile(unsigned Dim, bool IsLast) const {
  unsigned Variable = Depth + Dim;
  isl::map Bound =
      computeInnermostBound(projectApproximately(Points, Variable + 1), IsLast);
  isl::set EmptyRange = appendDims(Bound.domain().complement(), Variable + 1);
  return Bound.wrap().flatten().unite(boundDim(EmptyRange, Variable, 0, 0));
}

isl::set Tiler::computeCompleteTiles() const {
  isl::set FullTiles = Points;
  unsigned Variable = Points.tuple_dim();
  unsigned RemainingDims = Opts.CompleteDimCount;
  for (std::optional<unsigned> Dim : reverse(BandPath)) {
    if (Dim && !Dims[*Dim].Size)
      continue;
    --Variable;
    if (Dim && RemainingDims) {
      FullTiles = quantifyUniversally(FullTiles, Variable, Dims[*Dim].Size);
      --RemainingDims;
    }
  }
  return projectApproximately(FullTiles, Depth + Dims.size()).coalesce();
}

void Tiler::rewrite(Statement &S, const Path &Loops) {
  S.substitute(buildSubstitution(Loops));
  S.Domain = restrictToTile(S.Domain, Loops);
  bool IsOutsideBand = false;
  for (unsigned Dim = 0; Dim < Dims.size(); ++Dim)
    if (!is_contained(Loops, Dim)) {
      S.Domain = S.Domain.intersect(
          appendDims(computeBoundaryTile(Dim, PastBand), S.getDepth()));
      IsOutsideBand = true;
    }
  if (!IsOutsideBand) {
    if (Complete)
      S.CompleteTiles.push_back(appendDims(*Complete, S.getDepth()));
    return;
  }
  isl::set Feasible = isl::set::empty(S.Domain.space());
  for (const isl::set Piece : getBasicSets(S.Domain))
    if (!Piece.intersect_params(N.Assumed).is_empty())
      Feasible = Feasible.unite(Piece);
  S.Domain = Feasible.coalesce();
}

void Tiler::rewrite(Node Old, Path Loops, Body &Output) {
  if (Statement *S = Old.getStatement()) {
    rewrite(*S, Loops);
    Output.push_back(std::move(Old));
    return;
  }
  Loop &L = *Old.getLoop();
  std::optional<unsigned> Dim = findTileDim(L);
  Loops.push_back(Dim);
  bool KeepsLoop = !Dim || Dims[*Dim].Size;
  for (Node &Child : std::exchange(L.Children, {}))
    rewrite(std::move(Child), Loops, KeepsLoop ? L.Children : Output);
  PastBand |= Loops == BandPath;
  if (!KeepsLoop)
    return;

  if (L.Iterations && Dims.size() + count(Loops, std::nullopt) == Loops.size())
    L.Iterations =
        restrictToTile(L.Iterations->preimage(buildSubstitution(Loops)), Loops);
  else
    L.Iterations.reset();
  if (Dim) {
    L.Extent = Dims[*Dim].Size;
    L.Packs.clear();
    if (L.Kind == Loop::Parallel)
      L.Kind = Loop::Sequential;
  }
  Output.push_back(std::move(Old));
}

Loop Tiler::createFloorLoop(unsigned Dim) {
  Loop &Old = *Band[find(BandPath, Dim) - BandPath.begin()];
  Body Children = std::exchange(Old.Children, {});
  Loop Floor = Old;
  Old.Children = std::move(Children);
  if (int64_t Size = Dims[Dim].Size) {
    Floor = N.createLoop(Old.Name + "_floor");
    Floor.IsFloor = true;
    Floor.Extent = divideCeilSigned(Old.Extent, Size);
    Floor.Packs = Old.Packs;
    Floor.Location = Old.Location;
    if (Old.Kind == Loop::Parallel)
      Floor.Kind = Loop::Parallel;
  }
  Floor.Iterations = projectApproximately(Points, Depth + Dim + 1);
  return Floor;
}

std::vector<unsigned> Tiler::run() {
  findBand();
  isl::set Iterations = getIterations(*Band.back(), Depth + Band.size() - 1);
  for (unsigned Dim = 0; Dim < Dims.size(); ++Dim)
    Origins.push_back(computeOrigin(Dim, Iterations));
  Points = restrictToTile(Iterations.preimage(buildSubstitution(BandPath)),
                          BandPath);
  if (Opts.CompleteDimCount)
    Complete = computeCompleteTiles();

  // Pack requests on the root move to the outermost floor loop.
  std::vector<PackRequest> Packs = std::exchange(Cursor.getLoop().Packs, {});
  std::vector<Loop> Floors;
  std::vector<unsigned> Ids;
  Ids.reserve(Dims.size());
  for (unsigned Dim = 0; Dim < Dims.size(); ++Dim)
    Ids.push_back(Floors.emplace_back(createFloorLoop(Dim)).Id);
  append_range(Floors.front().Packs, Packs);

  Node &Root = (*Cursor.Siblings)[Cursor.Index];
  Body Nested;
  rewrite(std::move(Root), {}, Nested);
  for (Loop &Floor : reverse(Floors)) {
    Floor.Children = std::exchange(Nested, {});
    Nested.emplace_back(std::move(Floor));
  }
  Root = std::move(Nested.front());
  return Ids;
}

std::vector<unsigned> tileLoops(Nest &N, unsigned Root, ArrayRef<TileDim> Dims,
                                TilingOptions Opts) {
  return Tiler(N, Root, Dims, Opts).run();
}

} // namespace tessera
