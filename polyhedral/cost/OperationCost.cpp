#include "polyhedral/cost/OperationCost.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/target/MathFunctions.h"
#include "polyhedral/target/Tuning.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera {

/// LLVM turns a division by a power of two into a multiplication.
static bool isDivisionByPowerOfTwo(const Operation &Op) {
  const auto *Divisor =
      Op.Opcode == Instruction::FDiv && Op.Source
          ? dyn_cast<ConstantFP>(cast<Instruction>(Op.Source)->getOperand(1))
          : nullptr;
  return Divisor && Divisor->getValue().getExactInverse(nullptr);
}

bool isDivideOrSqrt(const Operation &Op) {
  return (Op.Opcode == Instruction::FDiv && !isDivisionByPowerOfTwo(Op)) ||
         (Op.Source && isSquareRoot(*Op.Source));
}

/// Whether `Op` is the select of a minimum or maximum, which forms one
/// instruction with its comparison.
static bool isMinMaxSelect(const Operation &Op) {
  const auto *Select = dyn_cast_or_null<SelectInst>(Op.Source);
  const auto *Compare =
      Select ? dyn_cast<CmpInst>(Select->getCondition()) : nullptr;
  return Compare && is_contained(Compare->operands(), Select->getTrueValue()) &&
         is_contained(Compare->operands(), Select->getFalseValue());
}

/// Returns the cost that `Costs` gives `Op` on `Width` lanes.
static InstructionCost queryCost(const OperationInfo &Info, unsigned Width,
                                 const TargetTransformInfo &Costs) {
  constexpr auto Kind = TargetTransformInfo::TCK_RecipThroughput;
  const Operation &Op = Info.getOperation();
  const auto *Source = cast_or_null<Instruction>(Op.Source);
  auto Widen = [&](Type *T) {
    return Width > 1 && VectorType::isValidElementType(T)
               ? FixedVectorType::get(T, Width)
               : T;
  };
  auto GetOperandType = [&](unsigned Index) {
    return Widen(Info.Stmt->Ops[Op.Operands[Index]].Type);
  };
  if (Source && isSquareRoot(*Source))
    return Costs.getIntrinsicInstrCost(
        {Intrinsic::sqrt, Widen(Op.Type), ArrayRef<Type *>(Widen(Op.Type))},
        Kind);
  if (const auto *Call = dyn_cast_or_null<IntrinsicInst>(Source)) {
    // The same register tile should suit a fused and an unfused multiply-add.
    if (Call->getIntrinsicID() == Intrinsic::fmuladd)
      return 1;
    SmallVector<Type *> Arguments;
    for (unsigned Index : seq(Call->arg_size()))
      Arguments.push_back(isVectorIntrinsicWithScalarOpAtArg(
                              Call->getIntrinsicID(), Index, &Costs)
                              ? Call->getArgOperand(Index)->getType()
                              : GetOperandType(Index));
    return Costs.getIntrinsicInstrCost(
        {Call->getIntrinsicID(), Widen(Op.Type), Arguments}, Kind);
  }
  if (Instruction::isBinaryOp(Op.Opcode))
    return Costs.getArithmeticInstrCost(
        Op.Opcode, Widen(Op.Type), Kind, {},
        Source ? TargetTransformInfo::getOperandInfo(Source->getOperand(1))
               : TargetTransformInfo::OperandValueInfo{});
  if (Instruction::isCast(Op.Opcode))
    return Costs.getCastInstrCost(Op.Opcode, Widen(Op.Type), GetOperandType(0),
                                  TargetTransformInfo::CastContextHint::None,
                                  Kind);
  return 1;
}

double estimateArithmeticCycles(const OperationInfo &Info, int64_t Width,
                                int64_t VectorBits, const Machine &Target,
                                bool IsKernel) {
  const Operation &Op = Info.getOperation();
  double SimpleCycles = 1.0 / static_cast<double>(Target.FmaThroughput);
  if (Op.Kind == Operation::Invariant || Op.Opcode == Instruction::FNeg ||
      isMinMaxSelect(Op))
    return 0;
  if (Op.Kind != Operation::Compute || isDivisionByPowerOfTwo(Op))
    return SimpleCycles;
  if (Info.IsNarrowed)
    return Instruction::isCast(Op.Opcode) ? 0 : SimpleCycles;
  if (Instruction::isIntDivRem(Op.Opcode) && Op.needsGuard())
    return tuning::IntegerDivideCycles * static_cast<double>(Width);
  // The widener leaves `pow` to LLVM, which may yet simplify it.
  if (const auto *Call = dyn_cast_or_null<CallInst>(Op.Source);
      Call && IsKernel && Width > 1 && !isPowerCall(*Call))
    if (std::optional<double> Cycles =
            estimateVectorMathCycles(*Call, Width, Target))
      return *Cycles;
  double CallCycles = tuning::CallCycles * static_cast<double>(Width);
  if (isa_and_present<CallInst>(Op.Source) && !isa<IntrinsicInst>(Op.Source) &&
      !isDivideOrSqrt(Op))
    return CallCycles;

  // The target knows only the costs of the vectors that LLVM prefers.
  int64_t Bits = 8 * getTypeBytes(Op.Type);
  if (!Op.Operands.empty())
    Bits =
        std::max(Bits, 8 * getTypeBytes(Info.Stmt->Ops[Op.Operands[0]].Type));
  int64_t Lanes =
      std::clamp<int64_t>(Target.CompilerVectorBits / Bits, 1, Width);
  InstructionCost Cost = queryCost(Info, Lanes, *Target.Costs);
  if (!Cost.isValid())
    return CallCycles;
  auto Units = static_cast<double>(Cost.getValue());
  if (isDivideOrSqrt(Op))
    Units = std::min(
        Units, tuning::MaxDivideCyclesPer128Bits *
                   static_cast<double>(divideCeilSigned(Lanes * Bits, 128)));
  // A divider, or a scalarized call, is no faster on a wider register.
  if (isDivideOrSqrt(Op) || (Op.Opcode == Instruction::Call && Units >= 10))
    return Units * static_cast<double>(Width) / static_cast<double>(Lanes);
  return Units * SimpleCycles *
         static_cast<double>(
             Width > 1 ? divideCeilSigned(Width * Bits, VectorBits) : 1);
}

double getAccessCycles(const OperationInfo &Op) {
  return Op.getOperation().writes() ? tuning::StoreCycles : tuning::LoadCycles;
}

static double getLatency(const Operation &Op, const Machine &Target) {
  if (Op.Kind == Operation::Dot)
    return static_cast<double>(Target.FmaLatency);
  if (Op.Kind != Operation::Compute || Op.Opcode == Instruction::FNeg ||
      is_contained({Instruction::Trunc, Instruction::ZExt, Instruction::SExt},
                   Op.Opcode))
    return 0;
  if (isDivideOrSqrt(Op) ||
      (Instruction::isIntDivRem(Op.Opcode) && Op.needsGuard()))
    return tuning::DivideLatency;
  return Op.Type->isFloatingPointTy() ? static_cast<double>(Target.FmaLatency)
                                      : 1;
}

double estimateRecurrenceCycles(const LoopNestInfo &Info, unsigned Level,
                                const Machine &Target) {
  constexpr double Unreachable = -1e9;
  std::vector<std::pair<const Operation *, double>> Stored;
  double MaxLatency = 0;
  for (const Statement *S : Info.Statements) {
    std::vector<double> ReadyTimes;
    for (const Operation &Op : S->Ops) {
      double Start = Unreachable;
      if (any_of(Info.Statements, [&](const Statement *Other) {
            return Info.isShortFlowDependence(Other->getEffect(), Op, Level);
          }))
        Start = 0;
      for (auto [Store, Time] : Stored)
        if (Op.Kind == Operation::Load &&
            Op.Element->hasSamePattern(*Store->Element))
          Start = Time;
      for (OpId Input : Op.getInputs())
        Start = std::max(Start, ReadyTimes[Input]);
      ReadyTimes.push_back(Start + getLatency(Op, Target));
    }
    Stored.emplace_back(&S->getEffect(), ReadyTimes.back());
    if (any_of(Info.Ops, [&](const OperationInfo &Load) {
          return Info.isShortFlowDependence(S->getEffect(), Load.getOperation(),
                                            Level);
        }))
      MaxLatency = std::max(MaxLatency, ReadyTimes.back());
  }
  return MaxLatency;
}

double combineResources(double Memory, double Arithmetic, double Latency) {
  return std::max({Memory, Arithmetic, Latency}) +
         tuning::SerialShare * (Memory + Arithmetic) +
         tuning::LoopIterationCycles;
}

} // namespace tessera
