#include "polyhedral/transform/FiniteSpeculation.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/transform/PredicateSpeculation.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera {

/// A higher degree would limit the operands to magnitudes that data has.
static constexpr int MaxDegree = 4;
static constexpr int MaxExtraBits = 16;

namespace {

/// If each input is at most 2^E in magnitude, for an E >= 0, the value is at
/// most 2^(Degree * E + ExtraBits). Rounding cannot pass a power of two.
struct MagnitudeBound {
  int Degree = 1;
  int ExtraBits = 0;
};

using MagnitudeBounds = std::vector<std::optional<MagnitudeBound>>;

/// Inputs that one inspector loop tests.
struct InputGroup {
  /// Its operations compute `Inputs`.
  Statement Check;
  SmallVector<OpId> Inputs;
};

} // namespace

bool hasNaNRecovery(const Statement &S) {
  return any_of(S.Ops, [](const Operation &Op) {
    return Op.Kind == Operation::Compute && Op.Source &&
           isComplexProductPart(*Op.Source);
  });
}

/// Whether an inspector can read the operation `Id`, in fewer iterations than
/// `S` has.
static bool isReusedInput(const Nest &N, const Statement &S, OpId Id) {
  if (S.Ops[Id].Kind != Operation::Load)
    return S.Ops[Id].Kind == Operation::Invariant;
  return all_of(S.extractSlice(Id).Ops,
                [&](const Operation &Op) {
                  return Op.Kind == Operation::Load && !Op.Domain &&
                         !Op.Predicate &&
                         !N.Arrays[Op.Element->Array].Written &&
                         N.Arrays[Op.Element->Array].Kind <= Array::Jagged;
                }) &&
         any_of(seq(S.getDepth()),
                [&](unsigned Dim) { return !S.varies(Id, Dim); });
}

static std::optional<MagnitudeBound>
computeBound(const Operation &Op, const MagnitudeBounds &Bounds) {
  const auto *Call = dyn_cast_or_null<IntrinsicInst>(Op.Source);
  bool IsMultiplyAdd = Call && Call->getIntrinsicID() == Intrinsic::fmuladd;
  SmallVector<MagnitudeBound, 3> Operands;
  for (OpId Id : ArrayRef(Op.Operands).take_front(3)) {
    if (!Bounds[Id])
      return std::nullopt;
    Operands.push_back(*Bounds[Id]);
  }
  auto Multiply = [](MagnitudeBound A, MagnitudeBound B) {
    return MagnitudeBound{A.Degree + B.Degree, A.ExtraBits + B.ExtraBits};
  };
  auto Add = [](MagnitudeBound A, MagnitudeBound B) {
    return MagnitudeBound{std::max(A.Degree, B.Degree),
                          std::max(A.ExtraBits, B.ExtraBits) + 1};
  };
  if (IsMultiplyAdd)
    return Add(Multiply(Operands[0], Operands[1]), Operands[2]);
  switch (Op.Opcode) {
  case Instruction::FNeg:
  case Instruction::FPExt:
    return Operands[0];
  case Instruction::FMul:
    return Multiply(Operands[0], Operands[1]);
  case Instruction::FAdd:
  case Instruction::FSub:
    return Add(Operands[0], Operands[1]);
  default:
    return std::nullopt;
  }
}

/// Returns the operand that `Op` yields, if it selects by a constant condition.
static std::optional<OpId> foldSelect(const Statement &S, const Operation &Op) {
  if (Op.Kind != Operation::Compute || Op.Opcode != Instruction::Select)
    return std::nullopt;
  const auto *Condition =
      dyn_cast_or_null<ConstantInt>(S.Ops[Op.Operands[0]].Source);
  return Condition ? std::optional(Op.Operands[Condition->isOne() ? 1 : 2])
                   : std::nullopt;
}

/// Returns the value of `Op`, if it is a logical operation on constants.
static Constant *foldLogic(const Statement &S, const Operation &Op) {
  if (!Instruction::isBitwiseLogicOp(Op.Opcode))
    return nullptr;
  auto *First = dyn_cast_or_null<ConstantInt>(S.Ops[Op.Operands[0]].Source);
  auto *Second = dyn_cast_or_null<ConstantInt>(S.Ops[Op.Operands[1]].Source);
  return First && Second
             ? ConstantFoldBinaryInstruction(Op.Opcode, First, Second)
             : nullptr;
}

/// Folds the NaN tests of `S` on bounded values, and the selects that depend on
/// them. Returns those values, and raises `Largest` to their bounds.
static SmallVector<OpId> foldNaNTests(const Nest &N, Statement &S,
                                      MagnitudeBound &Largest) {
  MagnitudeBounds Bounds(S.Ops.size());
  std::vector<OpId> Replacements;
  SmallVector<OpId> Tested;
  for (auto [Id, Op] : enumerate(S.Ops)) {
    Op.forEachInput([&](OpId &Input) { Input = Replacements[Input]; });
    Replacements.push_back(foldSelect(S, Op).value_or(Id));
    bool IsReal = Op.Type->isFloatTy() || Op.Type->isDoubleTy();
    if (Op.Kind != Operation::Compute) {
      if (IsReal && isReusedInput(N, S, Id))
        Bounds[Id].emplace();
    } else if (IsReal) {
      if (std::optional<MagnitudeBound> Bound = computeBound(Op, Bounds);
          Bound && Bound->Degree <= MaxDegree &&
          Bound->ExtraBits <= MaxExtraBits)
        Bounds[Id] = Bound;
    } else if (const auto *Compare = dyn_cast_or_null<FCmpInst>(Op.Source);
               Compare && Compare->getPredicate() == FCmpInst::FCMP_UNO &&
               Bounds[Op.Operands[0]] && Bounds[Op.Operands[1]]) {
      for (OpId Operand : Op.Operands) {
        Tested.push_back(Operand);
        Largest = {std::max(Largest.Degree, Bounds[Operand]->Degree),
                   std::max(Largest.ExtraBits, Bounds[Operand]->ExtraBits)};
      }
      Op = Operation::createInvariant(ConstantInt::getFalse(Op.Type));
    } else if (Constant *Folded = foldLogic(S, Op)) {
      Op = Operation::createInvariant(Folded);
    }
  }
  return Tested;
}

/// Returns the loads and invariants from which `S` computes `Values`.
static SmallVector<OpId> collectInputs(const Statement &S,
                                       ArrayRef<OpId> Values) {
  SmallSetVector<OpId, 16> Slice(from_range, Values);
  SmallVector<OpId> Inputs;
  for (size_t Index = 0; Index < Slice.size(); ++Index)
    if (const Operation &Op = S.Ops[Slice[Index]];
        Op.Kind == Operation::Compute)
      Slice.insert_range(ArrayRef(Op.Operands).take_front(3));
    else
      Inputs.push_back(Slice[Index]);
  return Inputs;
}

/// Adds the operation `Id` of `S` to the group that reads the same array in the
/// same loops, unless it is there already.
static void addInput(std::vector<InputGroup> &Groups, const Statement &S,
                     OpId Id) {
  Statement Slice = S.extractSlice(Id);
  const Operation &Input = S.Ops[Id];
  auto Group = find_if(Groups, [&](const InputGroup &G) {
    const Operation &First = G.Check.Ops[G.Inputs.front()];
    return First.Kind == Input.Kind &&
           (!Input.Element || First.Element->Array == Input.Element->Array) &&
           all_of(seq(S.getDepth()),
                  [&](unsigned Dim) {
                    return G.Check.varies(G.Inputs.front(), Dim) ==
                           S.varies(Id, Dim);
                  }) &&
           G.Check.Domain.is_equal(S.Domain);
  });
  if (Group == Groups.end())
    Group = Groups.insert(Group, {Statement{S.Domain}, {}});
  if (any_of(Group->Inputs, [&](OpId Earlier) {
        const Operation &Other = Group->Check.Ops[Earlier];
        return Input.Element ? Input.Type == Other.Type &&
                                   Input.Element->hasSamePattern(*Other.Element)
                             : Input.Source == Other.Source;
      }))
    return;
  OpId Offset = Group->Check.Ops.size();
  for (Operation &Op : Slice.Ops) {
    Op.forEachInput([&](OpId &Operand) { Operand += Offset; });
    Group->Check.addOperation(std::move(Op));
  }
  Group->Inputs.push_back(Group->Check.Ops.size() - 1);
}

/// Permutes the loops of `S` so that they visit `Element` in storage order.
static void orderLoopsByLayout(Statement &S, const Access &Element) {
  SmallVector<unsigned> Order = to_vector(seq(S.getDepth()));
  for (const isl::pw_aff &Subscript : Element.Subscripts)
    std::ranges::stable_partition(
        Order, [&](unsigned Dim) { return !involvesDims(Subscript, Dim); });
  isl::space Space = S.Domain.space();
  std::vector<isl::aff> Old = makeVariables(Space, S.getDepth());
  for (auto [Position, Dim] : enumerate(Order))
    Old[Dim] = makeVariable(Space, Position);
  S.substitute(makeMultiAff(Space, Old));
}

/// Adds to `S` a test of whether the value `Id` is a NaN or has a magnitude of
/// at least 2^`Exponent`. It compares bits, and so raises no exception.
static OpId addMagnitudeTest(Statement &S, OpId Id, int Exponent) {
  Type *Real = S.Ops[Id].Type;
  unsigned Width = Real->getScalarSizeInBits();
  Type *Bits = IntegerType::get(Real->getContext(), Width);
  auto Apply = [&](unsigned Opcode, Type *Result, const APInt &Operand) {
    OpId Second = S.addOperation(
        Operation::createInvariant(ConstantInt::get(Bits, Operand)));
    Id = S.addOperation(Operation::createCompute(Opcode, Result, {Id, Second}));
  };
  APInt Sign = APInt::getSignMask(Width);
  APInt Limit = scalbn(APFloat::getOne(Real->getFltSemantics()), Exponent,
                       APFloat::rmNearestTiesToEven)
                    .bitcastToAPInt();
  Id = S.addOperation(
      Operation::createCompute(Instruction::BitCast, Bits, {Id}));
  Apply(Instruction::And, Bits, ~Sign);
  // The sum carries into the sign bit from `Limit` on.
  Apply(Instruction::Add, Bits, Sign - Limit);
  Apply(Instruction::And, Bits, Sign);
  Apply(Instruction::ICmp, Type::getInt1Ty(Real->getContext()),
        APInt::getZero(Width));
  return Id;
}

static void addMagnitudeCheck(Nest &N, InputGroup Group,
                              MagnitudeBound Largest) {
  Statement &Check = Group.Check;
  if (std::optional<Access> Element = Check.Ops[Group.Inputs.front()].Element)
    orderLoopsByLayout(Check, *Element);
  std::optional<OpId> Failed;
  for (OpId Input : Group.Inputs) {
    // No operation narrows, so the input's own type has the smallest range.
    int MaxExponent =
        APFloat::semanticsMaxExponent(Check.Ops[Input].Type->getFltSemantics());
    OpId Test = addMagnitudeTest(
        Check, Input, (MaxExponent - Largest.ExtraBits) / Largest.Degree);
    Failed = Failed
                 ? Check.addOperation(Operation::createCompute(
                       Instruction::Or, Check.Ops[Test].Type, {*Failed, Test}))
                 : Test;
  }
  addRuntimeCheck(N, std::move(Check), *Failed);
}

bool speculateFiniteOperands(Nest &N, unsigned Root) {
  Loop &RootLoop = findLoop(N, Root).getLoop();
  size_t MaxDepth = findDeepestStatement(RootLoop).Loops.size();
  MagnitudeBound Largest;
  std::vector<InputGroup> Groups;
  for (const StatementPath &P : collectStatementsUnder(RootLoop)) {
    Statement &S = *P.Stmt;
    if (P.Loops.size() < MaxDepth || !hasNaNRecovery(S))
      continue;
    for (OpId Input : collectInputs(S, foldNaNTests(N, S, Largest)))
      addInput(Groups, S, Input);
    S.removeDeadOperations();
  }
  for (const InputGroup &Group : Groups)
    addMagnitudeCheck(N, Group, Largest);
  return !Groups.empty();
}

} // namespace tessera
