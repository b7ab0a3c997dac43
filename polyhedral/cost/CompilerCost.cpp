// Estimates what LLVM makes of loops: it unrolls the short innermost ones, and
// then takes the cheapest of scalar code, loop vectorization and SLP
// vectorization.
#include "polyhedral/cost/BodyCost.h"
#include "polyhedral/cost/OperationCost.h"
#include "polyhedral/cost/Profitability.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace tessera {
namespace {

class CompiledLoop {
public:
  CompiledLoop(const BodyCost &Body, const ProblemSize &Size,
               ArrayRef<unsigned> Order);
  /// Returns the cycles per iteration of the body.
  double estimateCycles() const;

private:
  double getTripCount(unsigned Level) const {
    return Size.getTripCount(Info.Levels[Level]);
  }
  int64_t getVectorWidth(unsigned Level) const {
    return Info.getVectorWidth(Level, Body.Target.CompilerVectorBits);
  }
  bool canVectorize(unsigned Level) const;
  double estimateLatency() const;
  double estimateIteration(std::optional<unsigned> VectorLevel) const;

  const BodyCost &Body;
  const LoopNestInfo &Info;
  const ProblemSize &Size;
  /// The levels around `Inner`.
  ArrayRef<unsigned> Outer;
  /// The innermost level once `Unrolled` are unrolled.
  unsigned Inner;
  SmallVector<unsigned> Unrolled;
  double UnrollFactor = 1;
  bool MayAlias;
};

} // namespace

/// Whether a store of the nest may alias another array, as far as LLVM can
/// tell. The SLP vectorizer makes no run-time check.
static bool mayAlias(const LoopNestInfo &Info) {
  auto Arrays =
      make_filter_range(Info.N.Arrays, std::mem_fn(&Array::isProgramMemory));
  auto IsIdentified = [](const Array &A) {
    return A.Kind == Array::Memory &&
           isIdentifiedObject(getUnderlyingObject(A.Base));
  };
  return range_size(Arrays) > 1 && !leaksStaticPointer(Info.N) &&
         any_of(Arrays,
                [&](const Array &A) { return A.Written && !IsIdentified(A); });
}

CompiledLoop::CompiledLoop(const BodyCost &Body, const ProblemSize &Size,
                           ArrayRef<unsigned> Order)
    : Body(Body), Info(Body.Info), Size(Size), Outer(Order.drop_back()),
      Inner(Order.back()), MayAlias(mayAlias(Info)) {
  while (!Outer.empty() && !Info.Levels[Inner].IsInTile &&
         Info.Levels[Inner].MaxTripCount &&
         Info.Levels[Inner].MaxTripCount <= tuning::MaxFullUnrollCount &&
         UnrollFactor <= tuning::MaxFullUnrollCount) {
    UnrollFactor *= getTripCount(Inner);
    Unrolled.push_back(std::exchange(Inner, Outer.consume_back()));
  }
}

/// LLVM reassociates integer reductions, and floating-point ones only under
/// -ffast-math. A call that may set `errno` stays scalar.
static bool preventsVectorization(const OperationInfo &Op, unsigned Level,
                                  bool MayAlias) {
  const Operation &Access = Op.getOperation();
  if (!Access.Element)
    return Access.Opcode == Instruction::Call && Access.needsGuard();
  // LLVM cannot bound the addresses of a gather for its alias check.
  if (Op.isGather(Level))
    return MayAlias;
  if (!Access.writes() || Op.varies(Level))
    return false;
  const auto *Sum =
      dyn_cast_or_null<FPMathOperator>(Op.Stmt->Ops[Access.Operands[0]].Source);
  return Access.Predicate ||
         (Access.Type->isFloatingPointTy() && !(Sum && Sum->hasAllowReassoc()));
}

bool CompiledLoop::canVectorize(unsigned Level) const {
  // The unpeeled loop evaluates its boundary clamps in every iteration.
  bool HasBoundaries =
      !Info.Levels.back().IsParallel &&
      any_of(collectStatements(Info.N.Root),
             [](const ConstStatementPath &P) { return P.Stmt->IsBoundary; });
  return !Info.Levels[Level].HasRecurrence && !HasBoundaries &&
         !Info.N.PreventsLoopVectorizer &&
         none_of(Info.Ops, [&](const OperationInfo &Op) {
           return preventsVectorization(Op, Level, MayAlias);
         });
}

/// Returns the latency from one iteration of `Inner` to the next.
double CompiledLoop::estimateLatency() const {
  double Cycles = Body.getRecurrenceCycles(Inner);
  for (unsigned Level : Unrolled)
    if (!Info.Levels[Level].IsParallel)
      Cycles *= getTripCount(Level);
  // The processor starts the next execution of a short loop early.
  double Length =
      getTripCount(Inner) * UnrollFactor * static_cast<double>(Info.Ops.size());
  return Outer.empty() ? Cycles
                       : Cycles * Length / (Length + tuning::ReorderWindow / 2);
}

/// Returns the cycles for one iteration of `Inner`, or one vector of them.
double
CompiledLoop::estimateIteration(std::optional<unsigned> VectorLevel) const {
  int64_t MaxWidth = VectorLevel ? getVectorWidth(*VectorLevel) : 1;
  double Memory = 0;
  double Arithmetic = 0;
  for (const OperationInfo &Op : Info.Ops) {
    // Only a vectorized loop has the alias check that lets it hoist a load.
    bool IsReloaded =
        Op.getOperation().Kind == Operation::Load && VectorLevel != Inner &&
        MayAlias &&
        any_of(Unrolled, [&](unsigned Level) { return Op.varies(Level); });
    if (!Op.varies(Inner) && !IsReloaded)
      continue;
    int64_t Width = VectorLevel && Op.varies(*VectorLevel) ? MaxWidth : 1;
    double Count = 1;
    for (unsigned Level : Unrolled) {
      auto Copies = static_cast<uint64_t>(Info.Levels[Level].MaxTripCount);
      if (Level == VectorLevel && Width > 1) {
        Width = std::min<int64_t>(Width, bit_floor(Copies));
        Copies = Copies / Width + popcount(Copies % Width);
      }
      // A store that may alias it separates the copies of a load.
      if (Op.varies(Level) || (IsReloaded && Info.Levels[Level].IsParallel))
        Count *= static_cast<double>(Copies);
    }
    if (!Op.getOperation().Element) {
      Arithmetic += Count * Body.getArithmeticCycles(
                                Op, Width, Body.Target.CompilerVectorBits);
      continue;
    }
    // Scalar stores to one cache line commit in pairs.
    double Cycles = Width > 1 ? getAccessCycles(Op) : tuning::LoadCycles;
    if (Width > 1 && Op.StrideKinds[*VectorLevel] == StrideKind::NonUnit) {
      int64_t Stride = std::abs(Op.Strides[*VectorLevel]);
      // The accesses of an unrolled loop over all fields share their shuffles.
      bool IsWholeGroup = any_of(Unrolled, [&](unsigned Level) {
        return Op.Strides[Level] == 1 &&
               Info.Levels[Level].MaxTripCount == Stride;
      });
      if (Stride && Stride <= tuning::MaxCompilerInterleaveFactor)
        Cycles += tuning::ShuffleCycles * static_cast<double>(Stride) /
                  (IsWholeGroup ? 2 : 1);
      else
        Cycles = (Cycles + tuning::ShuffleCycles) * static_cast<double>(Width);
    }
    Memory += Count * Cycles;
  }
  // A reduction that LLVM vectorizes has several accumulators.
  return combineResources(Memory, Arithmetic,
                          VectorLevel == Inner ? 0 : estimateLatency());
}

double CompiledLoop::estimateCycles() const {
  double TripCount = getTripCount(Inner);
  double Scalar = estimateIteration(std::nullopt);
  double Cycles = Scalar;
  for (unsigned Level : Unrolled)
    if (canVectorize(Level) && !MayAlias)
      Cycles = std::min(Cycles, estimateIteration(Level));
  // A reduction in a register needs no alias check.
  bool Stores = any_of(Info.Ops, [&](const OperationInfo &Op) {
    return Op.getOperation().writes() && Op.varies(Inner);
  });
  if (!(Stores && Body.failsAliasCheck()) && canVectorize(Inner)) {
    auto Width = static_cast<double>(getVectorWidth(Inner));
    // A vectorized epilogue leaves a few scalar iterations.
    double Remainder = std::min(Width / 2, 3.0) * Scalar;
    Cycles = std::min(Cycles, estimateIteration(Inner) / Width +
                                  (tuning::VectorLoopEntryCycles + Remainder) /
                                      TripCount);
  }
  return (Cycles + tuning::LoopEntryCycles / TripCount) / UnrollFactor;
}

double BodyCost::estimateLoopInstructions(const ProblemSize &Size,
                                          ArrayRef<unsigned> Order) const {
  return CompiledLoop(*this, Size, completeOrder(Order)).estimateCycles();
}

} // namespace tessera
