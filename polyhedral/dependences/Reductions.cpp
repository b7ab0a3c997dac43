#include "polyhedral/dependences/Reductions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace tessera {

namespace {
class ReductionMatcher {
public:
  explicit ReductionMatcher(const Statement &S);
  std::optional<ReductionKind> match() const;

private:
  bool isAccumulatorLoad(OpId Id) const {
    return S.Ops[Id].Kind == Operation::Load && UsesAccumulator[Id];
  }
  bool isSameValue(OpId A, OpId B, unsigned MaxDepth = 12) const;
  bool isSum(OpId Id) const;
  std::optional<ReductionKind>
  matchMinMaxSelect(OpId Condition, OpId Then, std::optional<OpId> Else) const;

  const Statement &S;
  /// Whether each operation depends on the accumulator's previous value.
  std::vector<bool> UsesAccumulator;
};
} // namespace

ReductionMatcher::ReductionMatcher(const Statement &S) : S(S) {
  for (const Operation &Op : S.Ops)
    UsesAccumulator.push_back(
        (Op.Kind == Operation::Load &&
         Op.Element->hasSamePattern(*S.getEffect().Element)) ||
        any_of(Op.Operands,
               [&](OpId Input) -> bool { return UsesAccumulator[Input]; }));
}

/// The source may compute a value once for the condition and again for the
/// store.
bool ReductionMatcher::isSameValue(OpId A, OpId B, unsigned MaxDepth) const {
  const Operation &First = S.Ops[A];
  const Operation &Second = S.Ops[B];
  if (A == B || First.Kind != Second.Kind || First.Type != Second.Type)
    return A == B;
  if (First.Kind == Operation::Load)
    return !First.Element->Subscripts.empty() &&
           First.Element->hasSamePattern(*Second.Element);
  if (First.Kind == Operation::Invariant)
    return First.Source == Second.Source;
  return MaxDepth && First.Kind == Operation::Compute &&
         First.Opcode == Second.Opcode &&
         (Instruction::isBinaryOp(First.Opcode) ||
          Instruction::isCast(First.Opcode)) &&
         std::ranges::equal(
             First.Operands, Second.Operands,
             [&](OpId X, OpId Y) { return isSameValue(X, Y, MaxDepth - 1); });
}

/// Whether `Op` is an addition or a subtraction that may be regrouped.
static bool isAssociative(const Operation &Op) {
  if (Op.Kind != Operation::Compute)
    return false;
  const auto *Real = dyn_cast_or_null<FPMathOperator>(Op.Source);
  if (!Real)
    return Op.Opcode == Instruction::Add || Op.Opcode == Instruction::Sub;
  return Real->hasAllowReassoc() &&
         (Op.Opcode == Instruction::FAdd || Op.Opcode == Instruction::FSub);
}

bool ReductionMatcher::isSum(OpId Id) const {
  while (isAssociative(S.Ops[Id])) {
    const Operation &Op = S.Ops[Id];
    if (!UsesAccumulator[Op.Operands[1]])
      Id = Op.Operands[0];
    else if (is_contained({Instruction::Add, Instruction::FAdd}, Op.Opcode) &&
             !UsesAccumulator[Op.Operands[0]])
      Id = Op.Operands[1];
    else
      return false;
  }
  return isAccumulatorLoad(Id);
}

static ReductionKind getMinMaxKind(CmpInst::Predicate Predicate) {
  if (ICmpInst::isLT(Predicate) || ICmpInst::isLE(Predicate))
    return ICmpInst::isSigned(Predicate) ? ReductionKind::SignedMin
                                         : ReductionKind::UnsignedMin;
  return ICmpInst::isSigned(Predicate) ? ReductionKind::SignedMax
                                       : ReductionKind::UnsignedMax;
}

/// Matches `Condition ? Then : Else`. Without `Else`, the element keeps its
/// value.
std::optional<ReductionKind>
ReductionMatcher::matchMinMaxSelect(OpId Condition, OpId Then,
                                    std::optional<OpId> Else) const {
  const auto *Compare = dyn_cast_or_null<ICmpInst>(S.Ops[Condition].Source);
  if (S.Ops[Condition].Kind != Operation::Compute || !Compare ||
      Compare->isEquality())
    return std::nullopt;
  OpId Left = S.Ops[Condition].Operands[0];
  OpId Right = S.Ops[Condition].Operands[1];
  CmpInst::Predicate Predicate = Compare->getPredicate();
  if (!isSameValue(Left, Then)) {
    std::swap(Left, Right);
    Predicate = ICmpInst::getSwappedPredicate(Predicate);
  }
  if (!isSameValue(Left, Then) ||
      !(Else ? isSameValue(Right, *Else) : isAccumulatorLoad(Right)) ||
      !((isAccumulatorLoad(Left) && !UsesAccumulator[Right]) ||
        (isAccumulatorLoad(Right) && !UsesAccumulator[Left])))
    return std::nullopt;
  return getMinMaxKind(Predicate);
}

std::optional<ReductionKind> ReductionMatcher::match() const {
  const Operation &Store = S.getEffect();
  OpId Stored = Store.Operands[0];
  const Operation &Value = S.Ops[Stored];
  // A predicate that reads the accumulator would depend on the iteration order.
  if (any_of(S.Ops, [&](const Operation &Op) {
        return (Op.Pointer && UsesAccumulator[*Op.Pointer]) ||
               (Op.Predicate && UsesAccumulator[*Op.Predicate] &&
                Op.Predicate != Store.Predicate) ||
               (&Op != &Store && Op.hasEffect());
      }))
    return std::nullopt;
  if (Store.Predicate && UsesAccumulator[*Store.Predicate])
    return matchMinMaxSelect(*Store.Predicate, Stored, std::nullopt);
  if (Value.Opcode == Instruction::Select)
    return matchMinMaxSelect(Value.Operands[0], Value.Operands[1],
                             Value.Operands[2]);
  if (const auto *Call = dyn_cast_or_null<MinMaxIntrinsic>(Value.Source);
      Call && Value.Kind == Operation::Compute)
    for (unsigned OperandIndex : {0, 1})
      if (isAccumulatorLoad(Value.Operands[OperandIndex]) &&
          !UsesAccumulator[Value.Operands[1 - OperandIndex]])
        return getMinMaxKind(Call->getPredicate());
  if (isAccumulatorLoad(Stored) || !isSum(Stored))
    return std::nullopt;
  return Store.Type->isIntegerTy() ? ReductionKind::Sum
                                   : ReductionKind::FloatSum;
}

std::optional<Accumulation> matchAccumulation(const Statement &S) {
  const Operation &Store = S.getEffect();
  if (Store.Kind != Operation::Store)
    return std::nullopt;
  auto IsPrevious = [&](OpId Id) {
    return S.Ops[Id].Kind == Operation::Load &&
           S.Ops[Id].Element->hasSamePattern(*Store.Element);
  };
  OpId Sum = Store.Operands[0];
  ArrayRef<OpId> Operands = S.Ops[Sum].Operands;
  if (const auto *Call = dyn_cast_or_null<IntrinsicInst>(S.Ops[Sum].Source);
      Call && S.Ops[Sum].Kind == Operation::Compute &&
      Call->getIntrinsicID() == Intrinsic::fmuladd && IsPrevious(Operands[2]))
    return Accumulation{Operands[2], Sum, std::nullopt, Operands.take_front(2)};
  if (!is_contained({Instruction::Add, Instruction::FAdd}, S.Ops[Sum].Opcode))
    return std::nullopt;
  for (auto [Previous, Term] :
       {std::pair(Operands[0], Operands[1]), {Operands[1], Operands[0]}})
    if (IsPrevious(Previous))
      return Accumulation{Previous, Sum, Term,
                          is_contained({Instruction::Mul, Instruction::FMul},
                                       S.Ops[Term].Opcode)
                              ? ArrayRef<OpId>(S.Ops[Term].Operands)
                              : ArrayRef<OpId>()};
  return std::nullopt;
}

std::optional<ReductionKind> matchReduction(const Statement &S) {
  // Updates of partially overlapping elements do not commute.
  if (S.getEffect().Kind != Operation::Store ||
      S.getEffect().Element->Width != 1)
    return std::nullopt;
  return ReductionMatcher(S).match();
}

} // namespace tessera
