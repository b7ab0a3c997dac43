#include "polyhedral/cost/NestCost.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace tessera {

NestCost::NestCost(Nest &N, unsigned Root, const Machine &Target) {
  LoopCursor Cursor = findLoop(N, Root);
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  Paths.insert(Paths.begin(), findDeepestStatement(Cursor.getLoop()));
  SmallPtrSet<const Loop *, 8> Visited;
  for (const StatementPath &Path : Paths)
    // A peeled boundary has few iterations, whatever its depth.
    if ((Bodies.empty() || !Path.Stmt->IsBoundary) &&
        Visited.insert(Path.Loops.back()).second)
      Bodies.emplace_back(LoopNestInfo(N, Cursor, Path), Target);
}

double NestCost::sumOverBodies(
    const ProblemSize &Size,
    function_ref<double(const BodyCost &)> CyclesPerIteration) const {
  return sum_of(map_range(Bodies, [&](const BodyCost &Body) {
    return Size.countIterations(Body.Info.Levels) * CyclesPerIteration(Body);
  }));
}

double NestCost::estimateSource(const ProblemSize &Size) const {
  return estimateWithDeepest(Size, getDeepest().estimateLoops(Size));
}

/// Whether `Body` has statements of its own around the loops of a deeper one.
/// Those mostly access the cache lines that the deeper one does.
static bool enclosesLoops(const BodyCost &Body,
                          const std::list<BodyCost> &Bodies) {
  size_t Depth = Body.Info.Levels.size();
  return any_of(Bodies, [&](const BodyCost &Other) {
    return Other.Info.Levels.size() > Depth &&
           Other.Info.Levels[Depth - 1].Id == Body.Info.Levels.back().Id;
  });
}

double NestCost::estimateWithDeepest(const ProblemSize &Size,
                                     double CyclesPerIteration) const {
  return sumOverBodies(Size, [&](const BodyCost &Body) {
    return &Body == &getDeepest()        ? CyclesPerIteration
           : enclosesLoops(Body, Bodies) ? Body.estimateLoopInstructions(Size)
                                         : Body.estimateLoops(Size);
  });
}

double NestCost::estimateTiled(const TiledSchedule &Schedule,
                               const ProblemSize &Size,
                               double InstructionScale) const {
  double Cycles = sumOverBodies(Size, [&](const BodyCost &Body) {
    if (&Body == &getDeepest())
      return Body.estimateTiled(Schedule, Size, InstructionScale);
    std::optional<TiledSchedule> Own = Body.adoptSchedule(Schedule, getInfo());
    if (!Own)
      return Body.estimateLoops(Size);
    double BodyCycles = enclosesLoops(Body, Bodies)
                            ? Body.estimateTileInstructions(*Own, Size).Cycles
                            : Body.estimateTiled(*Own, Size);
    // A masked gather takes a branch for each lane.
    return std::isinf(BodyCycles) ? 2 * Body.estimateLoops(Size) : BodyCycles;
  });
  return Cycles + (Schedule.PackedArrays.empty() ? 0 : tuning::BufferCycles);
}

double NestCost::estimateKernelEntry(const ProblemSize &Size) const {
  double Cycles = tuning::KernelCallCycles;
  for (const Array &A : getInfo().N.Arrays) {
    if (A.isProgramMemory())
      Cycles += tuning::ArrayCheckCycles;
    if (A.Kind == Array::Jagged)
      Cycles += tuning::RowCheckCycles * static_cast<double>(Size.Default);
  }
  return Cycles;
}

} // namespace tessera
