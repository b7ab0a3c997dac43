// Takes a skewed block of a stencil's grid through several time steps while it
// is in the cache.
#include "polyhedral/dependences/Distances.h"
#include "polyhedral/plan/Grid.h"
#include "polyhedral/plan/InnerVectors.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/plan/TileSearch.h"
#include "polyhedral/transform/Partition.h"
#include "polyhedral/transform/Tile.h"

using namespace llvm;

namespace tessera {

/// The bytes that the sweeps access for each point of the grid.
static int64_t getBytesPerPoint(Nest &N, const LoopCursor &Cursor,
                                unsigned Rank) {
  std::map<ArrayId, int64_t> Bytes;
  for (const StatementPath &P : collectStatementsUnder(Cursor.getLoop()))
    for (const Operation &Op : P.Stmt->Ops)
      if (Op.Element && N.Arrays[Op.Element->Array].isProgramMemory() &&
          Op.Element->Subscripts.size() >= Rank)
        // A further subscript picks one of the planes that alternate.
        Bytes[Op.Element->Array] =
            getTypeBytes(Op.Type) *
            (Op.Element->Subscripts.size() > Rank ? 2 : 1);
  return sum_of(make_second_range(Bytes));
}

namespace {
struct Sweep {
  /// The statement that writes the grid.
  StatementPath Final;
  /// The names of the loops over the grid.
  std::vector<std::string> Names;
};
} // namespace

static Result<Sweep> findSweep(Nest &N, const LoopNestInfo &Info) {
  // A sum over a window ends in a statement after the window's loops.
  std::vector<StatementPath> Paths =
      collectStatementsUnder(findLoop(N, Info.getRootId()).getLoop());
  auto Final =
      std::find_if(find_if(Paths,
                           [&](const StatementPath &Path) {
                             return Path.Stmt == Info.Statements.back();
                           }),
                   Paths.end(), [&](const StatementPath &Path) {
                     return N.Arrays[Path.Stmt->getEffect().Element->Array]
                         .isProgramMemory();
                   });
  if (Final == Paths.end())
    return rejectAsInapplicable("it writes no array");
  const Operation &Store = Final->Stmt->getEffect();
  std::vector<std::string> Names;
  for (const isl::pw_aff &Subscript : Store.Element->Subscripts) {
    if (getCoefficient(Subscript, Info.Depth).value_or(0))
      return rejectAsInapplicable("its outermost loop is not a time loop");
    for (auto [Index, L] : drop_begin(enumerate(Info.Levels)))
      if (Index < Final->Loops.size() &&
          getCoefficient(Subscript, Info.Depth + Index).value_or(0))
        Names.push_back(L.Name);
  }
  unsigned Rank = Names.size();
  // A recurrence along the row is slower than memory anyway.
  if (!Rank || Rank > 3 || Info.Levels.back().HasRecurrence)
    return rejectAsInapplicable("its grid has " + Twine(Rank) +
                                " dimensions, or a recurrence along its rows");
  return Sweep{*Final, Names};
}

static Result<> tileInTime(Plan &P, unsigned Root, const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  Result<Sweep> Found = findSweep(P.Tree, Info);
  if (!Found)
    return std::unexpected(Found.error());
  const auto &[Final, Names] = *Found;
  unsigned Rank = Names.size();
  LoopCursor Cursor = findLoop(P.Tree, Root);
  Result<std::vector<BlockDim>> Mapped = mapToGrid(P.Tree, Cursor, Rank);
  if (!Mapped)
    return std::unexpected(Mapped.error());
  std::vector<BlockDim> &Grid = *Mapped;
  int64_t Skew = 0;
  for (auto [Dim, Name] : zip(Grid, Names)) {
    std::optional<int64_t> Factor =
        skewToNonNegativeDistances(P.Tree, Context.Deps, Cursor, Dim.Positions);
    if (!Factor)
      return reject(
          RejectKind::Illegal,
          "its dependence distance along " +
              (Name.empty() ? "a dimension of the grid" : "'" + Name + "'") +
              " is too long for any skew");
    Skew = std::max(Skew, *Factor);
    Dim.Name = Name;
  }
  if (!Skew)
    return rejectAsInapplicable(
        "its time steps do not depend on neighbouring points");

  // The outermost dimension streams through a block, so the cache holds only
  // the rows or planes between the first step and the last.
  int64_t Points =
      (Rank == 1 ? Context.Target.L1Bytes * 3 / 2 : Context.Target.L2Bytes) /
      2 / getBytesPerPoint(P.Tree, Cursor, Rank);
  // Only the size of the grid decides whether it exceeds the cache.
  LoopNestInfo GridInfo(
      P.Tree,
      Final.Loops.end()[-std::min<ptrdiff_t>(Rank, std::ssize(Final.Loops))]
          ->Id);
  MinIterationCheck &Check = P.getDerivedCheck() = createTrivialCheck(GridInfo);
  Check.MinCount = std::max<int64_t>(2 * Points, 1);
  if (ProblemSize{Check.MinCount}.countIterations(GridInfo.Levels) <
      static_cast<double>(Check.MinCount))
    return rejectAsInapplicable("its grid fits the cache");
  int64_t Width =
      Info.getVectorWidth(Info.getInnermostLevel(), Context.Target.VectorBits);
  Check.MinTripCounts[Rank - 1] = Width;
  int64_t Steps = alignTo(
      std::max<int64_t>(
          (Rank == 3 ? tuning::LagInPlanes : tuning::LagInRows) / Skew, 2),
      2);
  if (Rank == 1) {
    Grid[0].Size = Points;
  } else {
    Grid[0].Size = Rank == 2 ? tuning::MaxJammedRows : 1;
    Points /= Steps * Skew + Grid[0].Size + 2;
    Grid.back().Size = Rank == 2 ? Points : tuning::TimeTileRowVectors * Width;
    // Most grids of three dimensions have rows of half the block's length.
    if (Rank == 3)
      Grid[1].Size =
          alignTo(std::max(2 * Points / Grid.back().Size, Steps * Skew), 2);
  }
  Grid.back().Size = static_cast<int64_t>(
      alignTo(std::max<int64_t>(Grid.back().Size, 1), 4 * Width));
  const TileLevel &Flags = Context.Opts.FirstLevel;
  Steps = Flags.getSize(0, Steps);
  for (auto [Index, Dim] : enumerate(Grid))
    Dim.Size = Flags.getSize(Index + 1, Dim.Size);
  std::ranges::reverse(Grid);

  bool HasWindow = Info.Levels.size() > Final.Loops.size();
  Result<> Tiled = applyIfLegal(P, Root, Context, [&](Nest &N) {
    tileLoops(N, Root, {{Info.Levels[0].DimensionId, Steps}});
    // The skew restarts in each block of steps.
    for (BlockDim &Dim : Grid)
      for (isl::pw_aff &Position : Dim.Positions)
        Position = Position.pullback(
            buildFloorProjection(N, getInputDimCount(Position), Info.Depth, 1));
    tileByPosition(N, Root, Root, Grid);
  });
  if (!Tiled)
    return Tiled;
  P.record(applied::TimeTiling{Steps});

  // Without vectors of its own, a sum over a window is slower than memory too.
  if (HasWindow && !searchBlock(P, Root, Context))
    return rejectAsInapplicable("its sum over a window cannot be vectorized");

  P.OnlyForLargeData = true;
  return {};
}

/// Gives each of a step's few sweeps, such as red and black, loops of its own.
static void unrollColourLoop(Nest &N, unsigned Root) {
  constexpr int64_t MaxColours = 4;
  LoopNestInfo Info(N, Root);
  unsigned Dim = Info.Depth + 1;
  auto Range = Info.Levels.size() > 2
                   ? getConstantBounds(Info.Deepest->Domain, Dim)
                   : std::nullopt;
  if (!Range || Range->second - Range->first >= MaxColours ||
      any_of(Info.Deepest->getEffect().Element->Subscripts,
             [&](const isl::pw_aff &Subscript) {
               return getCoefficient(Subscript, Dim).value_or(0);
             }))
    return;
  int64_t Last = Range->second - Range->first;
  partitionLoop(
      N, Info.Levels[1].Id, Last + 1,
      [&](unsigned Part, unsigned, const Statement &S) {
        return boundDim(
            S.Domain, Dim, Part ? Range->first + Part : -MaxParameterMagnitude,
            Part < Last ? Range->first + Part : MaxParameterMagnitude);
      });
}

static Result<CandidateList> enumerateCandidates(Nest &N, const NestCost &Model,
                                                 const PlanContext &Context) {
  if (!Context.Opts.FirstLevel.Enabled || Context.FitsCache)
    return rejectAsInapplicable("tiling is off, or the grid fits the cache");
  return findSweep(N, Model.getInfo()).transform([](const Sweep &) {
    return CandidateList(1);
  });
}

static CostFunction estimateCandidate(const NestCost &Model, const Parameters &,
                                      const PlanContext &Context) {
  std::map<const BodyCost *, std::optional<TiledSchedule>> Schedules;
  for (const BodyCost &Body : Model.getBodies())
    Schedules[&Body] = findInnerSchedule(Body, Context);
  return [&Model, Schedules](const ProblemSize &Size) {
    double Steps = std::min<double>(
        Size.getTripCount(Model.getInfo().Levels[0]), tuning::LagInPlanes);
    return Model.sumOverBodies(Size, [&](const BodyCost &Body) {
      double Cycles = Body.estimateLoopInstructions(Size);
      if (const std::optional<TiledSchedule> &Schedule = Schedules.at(&Body))
        Cycles = std::min(
            Cycles, Body.estimateTileInstructions(*Schedule, Size).Cycles);
      return overlapWithTraffic(Cycles, Body.estimateLoopTraffic(Size) / Steps);
    });
  };
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  unrollColourLoop(P.Tree, Root);
  return tileInTime(P, Root, Context);
}

extern const Strategy TimeTiling{.Name = "time-tiling",
                                 .Enumerate = enumerateCandidates,
                                 .Estimate = estimateCandidate,
                                 .Apply = applyCandidate,
                                 .MinSpeedup = tuning::MinTrafficSpeedup};

} // namespace tessera
