#include "polyhedral/dependences/Distances.h"

using namespace llvm;

namespace tessera {

static constexpr int64_t MaxSkewFactor = 16;

namespace {
struct Edge {
  size_t From;
  size_t To;
  /// { [distance in the loop, distance in position] }
  isl::set Distances;
};
} // namespace

/// Returns the minimal shifts for which `Shifts[To] - Shifts[From]` cancels
/// each edge's most negative distance. Uses Bellman-Ford.
static std::optional<std::vector<int64_t>>
computeShifts(ArrayRef<Edge> Edges, size_t Count, int64_t Skew) {
  std::vector<int64_t> MinShifts;
  for (const Edge &E : Edges) {
    isl::space Space = E.Distances.space();
    isl::val MinDistance = E.Distances.min_val(
        makeVariable(Space, 0).scale(Skew).add(makeVariable(Space, 1)));
    if (!MinDistance.is_int())
      return std::nullopt;
    MinShifts.push_back(-toInteger(MinDistance));
  }
  std::vector<int64_t> Shifts(Count);
  for (size_t Iteration = 0; Iteration <= Count; ++Iteration) {
    std::vector<int64_t> Previous = Shifts;
    for (auto [E, MinShift] : zip(Edges, MinShifts))
      Shifts[E.To] = std::max(Shifts[E.To], Shifts[E.From] + MinShift);
    if (Shifts == Previous)
      return Shifts;
  }
  return std::nullopt;
}

std::optional<int64_t>
skewToNonNegativeDistances(const Nest &N, const Dependences &Deps,
                           const LoopCursor &Cursor,
                           std::vector<isl::pw_aff> &Positions) {
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  auto GetTime = [&](size_t Index) {
    return makeVariable(Paths[Index].Stmt->Domain.space(), Cursor.getDepth());
  };
  auto GetSchedule = [&](size_t Index) {
    return makeGraph(Paths[Index].Stmt->Domain.space().universe_set(),
                     {GetTime(Index), Positions[Index]});
  };
  std::vector<Edge> Edges;
  for (const Dependence &D : Deps)
    for (size_t From = 0; From < Paths.size(); ++From)
      for (size_t To = 0; To < Paths.size(); ++To) {
        if (!connectsStatements(D, *Paths[From].Stmt, *Paths[To].Stmt))
          continue;
        isl::set Distances =
            restrictToEqualPrefix(
                getDependencePairs(D, *Paths[From].Stmt, *Paths[To].Stmt),
                Cursor.getDepth())
                .apply_domain(GetSchedule(From))
                .apply_range(GetSchedule(To))
                .deltas()
                .intersect_params(N.Assumed)
                .project_out_all_params();
        if (!Distances.is_empty())
          Edges.push_back({From, To, Distances});
      }
  for (int64_t Skew = 0; Skew <= MaxSkewFactor; ++Skew)
    if (std::optional<std::vector<int64_t>> Shifts =
            computeShifts(Edges, Paths.size(), Skew)) {
      for (auto [Index, Position] : enumerate(Positions))
        Position = Position.add(
            GetTime(Index).scale(Skew).add_constant((*Shifts)[Index]));
      return Skew;
    }
  return std::nullopt;
}

} // namespace tessera
