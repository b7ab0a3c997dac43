#include "polyhedral/plan/Rerolling.h"
#include "polyhedral/model/Scalars.h"
#include "polyhedral/transform/ParameterDivisions.h"
#include "polyhedral/transform/PartialSums.h"
#include "polyhedral/transform/Reroll.h"

using namespace llvm;

namespace tessera {

/// The source's own register tile is faster than the rerolled loops that the
/// cost model sees, which matters below this many iterations.
static constexpr int64_t MinRerolledIterations = 1 << 15;

/// Whether the directives of the loop at `Cursor` leave all loops to the
/// planner.
static bool hasOnlyBareTile(const LoopCursor &Cursor) {
  Expected<LoopDirectives> Read = readDirectives(Cursor.getLoop().Metadata);
  if (!Read) {
    consumeError(Read.takeError());
    return false;
  }
  return all_of(Read->Stack, [&](const Directive &D) {
    return !Cursor.getDepth() && D.Kind == DirectiveKind::Tile &&
           D.Sizes.empty() && D.Loops.empty();
  });
}

/// Whether no dependence within an iteration of the unrolled loop leads to a
/// lower offset.
static bool isRerollingLegal(UnrolledLoop &Unrolled) {
  Dependences Deps = computeDependences(Unrolled.Tree);
  LoopCursor Cursor = findLoop(Unrolled.Tree, Unrolled.Id);
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  // { [loop variables] -> [variables up to the unrolled loop's, offset] }
  DenseMap<unsigned, isl::map> Schedules;
  for (auto [P, Offset] : zip(Paths, Unrolled.Offsets)) {
    isl::space Space = P.Stmt->Domain.space();
    std::vector<isl::aff> Parts = makeVariables(Space, Cursor.getDepth() + 1);
    Parts.push_back(Offset.getFunction(*P.Stmt));
    Schedules[P.Stmt->Original] = makeMultiAff(Space, Parts).as_map();
  }
  return all_of(Deps, [&](const Dependence &D) {
    if (!Schedules.contains(D.From) || !Schedules.contains(D.To))
      return true;
    isl::map Pairs = D.Pairs.apply_domain(Schedules.at(D.From))
                         .apply_range(Schedules.at(D.To));
    unsigned OffsetDim = Cursor.getDepth() + 1;
    return restrictToNegativeDistance(restrictToEqualPrefix(Pairs, OffsetDim),
                                      OffsetDim)
        .is_empty();
  });
}

static bool rerollIfLegal(Nest &N, unsigned Id) {
  std::optional<UnrolledLoop> Unrolled = matchUnrolledLoop(N, Id);
  std::optional<Nest> Rerolled = Unrolled.and_then(rerollLoop);
  if (!Rerolled || !isRerollingLegal(*Unrolled))
    return false;
  N = std::move(*Rerolled);
  mapScalarsToArrayElements(N);
  absorbRemainderLoop(N, Id);
  return true;
}

bool rerollLoops(Nest &N) {
  if (N.ConservativeMemoryReason || N.Unchecked ||
      !all_of(collectLoops(N.Root), hasOnlyBareTile))
    return false;
  bool Changed = false;
  DenseSet<unsigned> Visited;
  // From the last loop backward: a remainder loop's body must be rerolled
  // before it can match that of the main loop.
  for (;;) {
    std::vector<LoopCursor> Loops = collectLoops(N.Root);
    auto Next = find_if(reverse(Loops), [&](const LoopCursor &Cursor) {
      return Visited.insert(Cursor.getLoop().Id).second;
    });
    if (Next == Loops.rend())
      break;
    // Removing one dimension of a flat array may expose an inner loop's.
    if (rerollIfLegal(N, Next->getLoop().Id)) {
      Changed = true;
      Visited.clear();
    }
  }
  Changed |= scalarizePartialSums(N);
  if (Changed)
    replaceParameterDivisions(N);
  return Changed;
}

void recordRerolling(Plan &P, const PlanContext &Context) {
  if (P.Applied.empty())
    return;
  P.Applied.insert(P.Applied.begin(), applied::Rerolling{});
  if (!Context.isForced())
    for (MinIterationCheck &Check : P.IterationChecks)
      Check.requireCount(MinRerolledIterations);
}

} // namespace tessera
