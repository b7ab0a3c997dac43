// Generates the AST of a plan by polyhedral scanning. The tree already has one
// loop for each variable, so only bounds are computed, which is far cheaper
// than isl's general code generator. A guard on each statement tests the
// constraints that the bounds do not imply.
#include "polyhedral/lower/TiledStatement.h"
#include "polyhedral/support/LinearSystem.h"
#include <map>

using namespace llvm;

namespace tessera {
namespace {

/// Each level that separates complete tiles doubles the code inside it. Beyond
/// this depth, only tiles inside complete tiles are separated.
constexpr unsigned MaxSeparationDepth = 3;
/// Up to this many vectors, a partial tile is specialized for each vector
/// count.
constexpr int64_t MaxEnumeratedVectors = 4;
/// A tile of at least twice this many rows is specialized for its upper half.
constexpr int64_t MinHalfTileRows = 3;
/// With more operations, the half-height variant takes too long to compile.
constexpr size_t MaxHalfTileOps = 6;
constexpr const char *CompleteRegisterTile = "complete register tile";

/// The state of the scan at one node of the loop tree.
struct ScanState {
  /// The known constraints on the enclosing induction variables.
  isl::set Context;
  const Loop *RegisterTile = nullptr;
  unsigned TileDepth = 0;
  int64_t MaxLanes = INT64_MAX;
  int64_t MaxRows = INT64_MAX;
  unsigned SeparationDepth = 0;
  bool InPartialTile = false;
  bool InCompleteTile = false;

  unsigned depth() const { return Context.tuple_dim(); }
};

using Generator = function_ref<Block(const ScanState &)>;

class Scanner {
public:
  Scanner(const Nest &N, TileVariants Variants) : N(N), Variants(Variants) {}
  Block scan(const Body &Nodes, const ScanState &State);

private:
  const isl::set &getLoopDomain(const Loop &L, unsigned Depth);
  Block scanLoop(const Loop &L, const ScanState &State);
  Block scanTiles(const Loop &L, const ScanState &State);
  Block scanRegisterTile(const Loop &L, ScanState State);
  Block scanPartialTile(const Loop &L, const ScanState &State, int64_t Lanes,
                        int64_t Width);
  Block scanStatement(const ConstStatementPath &P, const ScanState &State);
  std::optional<isl::set> getLivePoints(const TiledStatement &Writer,
                                        const ScanState &State);

  const Nest &N;
  TileVariants Variants;
  std::map<const Loop *, isl::set> LoopDomains;
  /// All variants of a register tile share these.
  std::map<const Statement *, isl::set> LivePoints;
};

} // namespace

static ScanState restrictContext(ScanState State, const isl::set &Set) {
  State.Context = State.Context.intersect(computeSimpleHull(Set));
  return State;
}

/// Generates `Then` where `Set` holds, and `Else` elsewhere.
static Block buildBranch(const ScanState &State, const isl::set &Set,
                         Generator Then, Generator Else = nullptr,
                         const char *Label = nullptr) {
  isl::set Feasible = Set.intersect(State.Context);
  if (Feasible.is_empty())
    return Else ? Else(State) : Block{};
  isl::set Test = simplifyInContext(Feasible.coalesce(), State.Context);
  if (isUniverse(Test))
    return Then(State);
  If Result{toExpr(Test), Then(restrictContext(State, Test)), {}, Label};
  if (Else) {
    isl::set Remainder = Test.complement();
    Result.Else =
        Else(Remainder.n_basic_set() == 1 ? restrictContext(State, Remainder)
                                          : State);
  }
  if (Result.Then.empty() && Result.Else.empty())
    return {};
  return {{std::move(Result)}};
}

const isl::set &Scanner::getLoopDomain(const Loop &L, unsigned Depth) {
  if (auto Found = LoopDomains.find(&L); Found != LoopDomains.end())
    return Found->second;
  isl::set Union = isl::set::empty(N.getSpace(Depth + 1));
  for (const Node &Child : L.Children)
    Union = Union.unite(projectApproximately(
        Child.getLoop() ? getLoopDomain(*Child.getLoop(), Depth + 1)
                        : Child.getStatement()->Domain,
        Depth + 1));
  return LoopDomains.emplace(&L, Union.coalesce()).first->second;
}

Block Scanner::scanLoop(const Loop &L, const ScanState &State) {
  unsigned Depth = State.depth();
  const isl::set &Values = getLoopDomain(L, Depth);
  return buildBranch(
      State, projectApproximately(Values, Depth),
      [&](ScanState Inner) -> Block {
        Inner.Context = appendDims(Inner.Context, Depth + 1);
        isl::set Domain = Values.intersect(Inner.Context).coalesce();
        isl::set Simplified = simplifyInContext(Domain, Inner.Context);
        Range Bounds = computeLastDimBounds(Simplified);
        // The loop's guard is an overapproximation, so only the bounds are
        // known to hold.
        ScanState BodyState =
            restrictContext(Inner, computeLastDimBoundsSet(Simplified)
                                       .intersect(Inner.Context)
                                       .coalesce());
        // With exact bounds, a single statement needs no guard in each
        // iteration.
        if (const Statement *SingleStmt =
                L.Children.size() == 1 ? L.Children.front().getStatement()
                                       : nullptr;
            SingleStmt && SingleStmt->Domain.involves_locals())
          if (auto Exact = computeExactLastDimBounds(SingleStmt->Domain)) {
            Bounds = Exact->first;
            BodyState.Context = Inner.Context.intersect(Exact->second);
          }
        Block Body = scanTiles(L, BodyState);
        if (Body.empty())
          return {};
        return {{For{&L, std::move(Bounds), std::move(Body)}}};
      });
}

/// Separates complete from partial tiles, for the conditions whose innermost
/// variable is that of `L`.
Block Scanner::scanTiles(const Loop &L, const ScanState &State) {
  auto ScanBody = [&](const ScanState &Inner) {
    return L.HoldsRegisterTile ? scanRegisterTile(L, Inner)
                               : scan(L.Children, Inner);
  };
  unsigned Depth = State.depth();
  std::optional<isl::set> Complete;
  for (const ConstStatementPath &P : collectStatements(L.Children))
    for (const isl::set &Tiles : P.Stmt->CompleteTiles)
      if (!involvesDims(Tiles, Depth, P.Stmt->getDepth() - Depth) &&
          (Depth == 1 || involvesDims(Tiles, Depth - 1)) && !Tiles.is_empty())
        Complete = Complete
                       ? Complete->intersect(projectOntoPrefix(Tiles, Depth))
                       : projectOntoPrefix(Tiles, Depth);
  if (!Complete ||
      (State.InPartialTile && State.SeparationDepth >= MaxSeparationDepth))
    return ScanBody(State);
  ScanState Separated = State;
  ++Separated.SeparationDepth;
  return buildBranch(
      Separated, *Complete, ScanBody,
      [&](ScanState Partial) {
        Partial.InPartialTile = true;
        return ScanBody(Partial);
      },
      "complete tile");
}

/// Returns the register tiles that have a point at index `First` or higher
/// along `Axis`.
static isl::set getTilesReaching(const Loop &Tile, const ScanState &State,
                                 Loop::KindType Axis, int64_t First) {
  isl::set Tiles = isl::set::empty(State.Context.space());
  for (const ConstStatementPath &P : collectStatements(Tile.Children))
    for (auto [Level, L] : enumerate(P.Loops))
      if (L->Kind == Axis)
        Tiles = Tiles.unite(projectApproximately(
            boundDim(P.Stmt->Domain, State.depth() + Level, First, L->Extent),
            State.depth()));
  return Tiles;
}

/// Uses fewer vectors where the remaining lanes of the tile are all inactive.
Block Scanner::scanPartialTile(const Loop &L, const ScanState &State,
                               int64_t Lanes, int64_t Width) {
  auto ScanAllLanes = [&](ScanState Inner) {
    Inner.MaxLanes = Lanes;
    return scan(L.Children, Inner);
  };
  if (Lanes <= Width)
    return ScanAllLanes(State);
  // Each width duplicates the tile's code, so wide tiles halve the vector
  // count.
  int64_t NarrowLanes = Lanes > MaxEnumeratedVectors * Width
                            ? Lanes / Width / 2 * Width
                            : Lanes - Width;
  return buildBranch(State,
                     getTilesReaching(L, State, Loop::Vector, NarrowLanes),
                     ScanAllLanes, [&](const ScanState &Narrow) {
                       return scanPartialTile(L, Narrow, NarrowLanes, Width);
                     });
}

Block Scanner::scanRegisterTile(const Loop &L, ScanState State) {
  State.RegisterTile = &L;
  State.TileDepth = State.depth();
  auto ScanBody = [&](const ScanState &Inner) {
    return scan(L.Children, Inner);
  };
  if (Variants == TileVariants::Generic)
    return ScanBody(State);

  // A packing copy inside the tile has no point loops.
  std::vector<ConstStatementPath> Statements = collectStatements(L.Children);
  erase_if(Statements, [](const ConstStatementPath &P) {
    return P.Loops.empty() || !P.Loops.back()->isPoint();
  });
  if (Statements.empty())
    return ScanBody(State);
  TiledStatement Dominant(*std::ranges::max_element(
      Statements, {}, [](const ConstStatementPath &P) {
        return std::tuple(P.Loops.back()->Extent, P.Loops.size(),
                          P.Stmt->getWeight());
      }));
  isl::set Complete = Dominant.projectOntoTile(State.depth());
  Complete = projectApproximately(Complete, Complete.tuple_dim());
  for (auto [Index, A] : enumerate(Dominant.Axes))
    Complete = quantifyUniversally(Complete, State.depth() + Index, A.Extent);
  Complete = projectApproximately(Complete, State.depth());
  bool HasLoop = any_of(L.Children, [](const Node &Child) {
    return Child.getLoop() && !Child.getLoop()->isPoint();
  });
  Block Result = buildBranch(
      State, Complete,
      [&](ScanState Inner) {
        Inner.InCompleteTile = true;
        return ScanBody(Inner);
      },
      [&](const ScanState &Partial) {
        // Without an inner loop, the cost of inactive lanes is negligible.
        const Axis &Last = Dominant.Axes.back();
        if (!HasLoop || Variants < TileVariants::Narrow ||
            Last.Source->Kind != Loop::Vector)
          return ScanBody(Partial);
        auto ScanNarrowed = [&](const ScanState &Remainder) {
          return scanPartialTile(L, Remainder, Last.Extent, Last.Width);
        };
        int64_t Half = Dominant.Axes.front().Extent / 2;
        // In a small matrix, the remainder rows are a significant fraction of
        // the work.
        if (Dominant.Axes.size() != 2 || Half < MinHalfTileRows ||
            Dominant.Stmt->Ops.size() > MaxHalfTileOps ||
            State.SeparationDepth || Variants < TileVariants::HalfHeight ||
            !Dominant.Stmt->getEffect().Type->isFloatingPointTy())
          return ScanNarrowed(Partial);
        return buildBranch(
            Partial, getTilesReaching(L, Partial, Loop::UnrollAndJam, Half),
            ScanNarrowed, [&](ScanState HalfTile) {
              HalfTile.MaxRows = Half;
              return ScanNarrowed(HalfTile);
            });
      },
      CompleteRegisterTile);
  // A tile without an inner loop is too cheap to amortize a test of its own.
  If *Test =
      Result.size() == 1 ? std::get_if<If>(&Result.front().Content) : nullptr;
  if (!HasLoop && !L.HasOverlappedTail && Test &&
      Test->Label == CompleteRegisterTile)
    if (isl::set Interval = Complete.intersect(State.Context).coalesce();
        Interval.n_basic_set() == 1 && !Interval.involves_locals())
      Test->LastTrueIteration =
          computeLastDimBounds(
              Interval.gist(
                  appendDims(projectApproximately(Interval, State.depth() - 1),
                             State.depth())))
              .High;
  return Result;
}

/// { [variables of `Writer`] } for the points whose accumulator is read.
std::optional<isl::set> Scanner::getLivePoints(const TiledStatement &Writer,
                                               const ScanState &State) {
  const Operation &Store = Writer.Stmt->getEffect();
  if (!Store.Element || N.Arrays[Store.Element->Array].Kind != Array::Registers)
    return std::nullopt;
  if (auto Found = LivePoints.find(Writer.Stmt); Found != LivePoints.end())
    return Found->second;
  auto GetAccumulatorMap = [&](const Statement &S, const Operation &Op) {
    std::vector<isl::pw_aff> Coordinates;
    append_range(Coordinates, makeVariables(S.Domain.space(), State.TileDepth));
    append_range(Coordinates, Op.Element->Subscripts);
    return makeGraph(S.Domain.space().universe_set(), Coordinates);
  };
  isl::map Written = GetAccumulatorMap(*Writer.Stmt, Store);
  isl::set Live = isl::set::empty(Written.space().range());
  for (const ConstStatementPath &P :
       collectStatements(State.RegisterTile->Children))
    for (const Operation &Op : P.Stmt->Ops)
      if (Op.Kind == Operation::Load &&
          Op.Element->Array == Store.Element->Array)
        Live = Live.unite(
            P.Stmt->getDomain(Op).apply(GetAccumulatorMap(*P.Stmt, Op)));
  return LivePoints[Writer.Stmt] = projectApproximately(Live, Live.tuple_dim())
                                       .coalesce()
                                       .apply(Written.reverse());
}

static bool hasVaryingMask(const VectorStatement &Stmt, unsigned Dim) {
  // AMX instructions take no masks, as their operands are padded.
  return !Stmt.hasAxis(Loop::MatrixReduction) &&
         any_of(Stmt.Ops,
                [&](const LoweredOp &Op) { return Op.Mask.involves(Dim); });
}

Block Scanner::scanStatement(const ConstStatementPath &P,
                             const ScanState &State) {
  TiledStatement Tiled(P, State.MaxRows, State.MaxLanes);
  isl::set ExecutedTiles = projectOntoPrefix(
      Tiled.restrictToAxes(Tiled.Stmt->Domain), State.depth());
  // With a division along an axis, the exact test is costly both to compute and
  // to run. The masks make an approximation safe.
  if (Tiled.hasDivisionAlongAxis())
    ExecutedTiles = projectApproximately(ExecutedTiles, State.depth());
  auto Lower = [&](const ScanState &Inner) -> Block {
    isl::set Known = Inner.Context;
    if (!Tiled.Axes.empty() && ExecutedTiles.n_basic_set() > 1)
      Known = Known.intersect(ExecutedTiles).coalesce();
    return {{Tiled.lower(N, Known, getLivePoints(Tiled, Inner))}};
  };
  return buildBranch(State, ExecutedTiles, [&](const ScanState &Inner) {
    Block Masked = Lower(Inner);
    if (!State.InCompleteTile || State.depth() == State.TileDepth ||
        !hasVaryingMask(std::get<VectorStatement>(Masked[0].Content),
                        State.depth() - 1))
      return Masked;
    // Along a diagonal or a boundary, most iterations still need no mask.
    isl::set Whole = Tiled.getUnmaskedDomain();
    return buildBranch(
        Inner, Whole,
        [&](ScanState BodyState) {
          BodyState.Context = BodyState.Context.intersect(Whole).coalesce();
          return Lower(BodyState);
        },
        [&](const ScanState &) { return Masked; }, "all points");
  });
}

Block Scanner::scan(const Body &Nodes, const ScanState &State) {
  Block Result;
  for (const Node &Child : Nodes) {
    const Loop *L = Child.getLoop();
    if (L && !L->isPoint())
      std::ranges::move(scanLoop(*L, State), std::back_inserter(Result));
    else
      for (const ConstStatementPath &P : collectStatements(Child))
        append_range(Result, scanStatement(P, State));
  }
  return Result;
}

Block scan(const Nest &N, const Body &Nodes, TileVariants Variants) {
  // A division in the context would slow every simplification below it.
  return Scanner(N, Variants)
      .scan(Nodes, {projectApproximately(
                       appendDims(computeSimpleHull(N.Assumed), 0), 0)});
}

} // namespace tessera
