#include "polyhedral/generate/CodeGenContext.h"
#include "polyhedral/support/PostOrder.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"

using namespace llvm;

namespace tessera {

CodeGenContext::CodeGenContext(const Region &R, const Program &Lowered,
                               const Options &Opts)
    : BlockBuilder(R.getFunction()), R(R), Lowered(Lowered),
      N(*Lowered.PlannedNest), Opts(Opts), Target(Lowered.Target),
      Arrays(N.Arrays.size()) {
  B.SetCurrentDebugLocation(R.getLoops().front()->getStartLoc());
}

void CodeGenContext::preventSpeculation(ArrayRef<Operation> Ops) {
  if (any_of(Ops, [](const Operation &Op) {
        return Op.getFloatExceptions() != FloatExceptions::None;
      }))
    B.CreateIntrinsic(Intrinsic::sideeffect, {});
}

Value *CodeGenContext::cloneInstruction(Instruction &I) {
  SmallVector<Value *> Operands;
  for (Value *Operand : I.operands())
    Operands.push_back(emitFirstIterationValue(Operand));
  Instruction *Copy = B.Insert(I.clone());
  for (auto [Index, Operand] : enumerate(Operands))
    Copy->setOperand(Index, Operand);
  // The clone may execute speculatively.
  Copy->dropUBImplyingAttrsAndMetadata();
  Copy->dropPoisonGeneratingAnnotations();
  Copy->setAAMetadata(AAMDNodes());
  return Copy;
}

void CodeGenContext::hoist(Instruction &I) {
  Value *Copy = cloneInstruction(I);
  Invariants[&I] = Copy;
}

Value *CodeGenContext::emitFirstIterationValue(Value *V) {
  if (!R.contains(V) || N.Leaders.contains(V))
    return getInvariant(V);
  auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi)
    return cloneInstruction(cast<Instruction>(*V));
  return emitFirstIterationValue(Phi->getIncomingValueForBlock(
      R.getLoopInfo().getLoopFor(Phi->getParent())->getLoopPreheader()));
}

Value *CodeGenContext::getInvariant(Value *V) {
  if (!R.contains(V))
    return V;
  auto GetLeader = [&](Value *Member) {
    return cast<Instruction>(N.Leaders.at(Member));
  };
  visitInPostOrder(
      GetLeader(V),
      [&](Instruction *Leader) {
        SmallVector<Instruction *> Inputs;
        for (Value *Operand : Leader->operands())
          if (R.contains(Operand))
            Inputs.push_back(GetLeader(Operand));
        return Inputs;
      },
      [&](Instruction *Leader) { return Invariants.contains(Leader); },
      [&](Instruction *Leader) {
        if (!isSafeToSpeculativelyExecute(Leader))
          throwRejection("a bound needs the value" +
                         formatLine(Leader->getDebugLoc()) +
                         ", which the loops may never compute");
        hoist(*Leader);
      });
  return Invariants.at(GetLeader(V));
}

static Value *createFloorDivision(IRBuilderBase &B, Value *Dividend,
                                  int64_t Divisor) {
  if (isPowerOf2_64(Divisor))
    return B.CreateAShr(Dividend, Log2_64(Divisor));
  // Complementing a negative number around the division rounds it down.
  Value *Sign = B.CreateAShr(Dividend, 63);
  return B.CreateXor(B.CreateUDiv(B.CreateXor(Dividend, Sign),
                                  ConstantInt::get(Sign->getType(), Divisor)),
                     Sign);
}

Value *CodeGenContext::getParameter(SymbolId Symbol) {
  if (Value *Cached = Parameters.lookup(Symbol))
    return Cached;
  const Parameter &P = N.Parameters[Symbol];
  Value *Result = nullptr;
  if (P.Source) {
    // The source may never use the value, so it may be uninitialized.
    Value *Source = B.CreateFreeze(getInvariant(P.Source));
    Result = Source->getType()->isPointerTy()
                 ? B.CreatePtrToInt(Source, B.getInt64Ty())
                 : B.CreateIntCast(Source, B.getInt64Ty(), !P.Unsigned);
    if (P.Property == Parameter::LowBits)
      Result = B.CreateAnd(Result, P.Mask);
    if (P.Property == Parameter::ObjectSize)
      Result = B.CreateBinaryIntrinsic(
          Intrinsic::umin, getInt(MaxParameterMagnitude),
          B.CreateIntrinsic(B.getInt64Ty(), Intrinsic::objectsize,
                            {getInvariant(P.Source), B.getFalse(), B.getFalse(),
                             B.getFalse()}));
  } else {
    Result = evaluate(P.Definition);
    if (P.Divisor > 1)
      Result = createFloorDivision(B, Result, P.Divisor);
  }
  if (is_contained(Lowered.BoundedParameters, P.Name)) {
    Value *Magnitude =
        B.CreateBinaryIntrinsic(Intrinsic::abs, Result, B.getFalse());
    Instruction *Check = B.Insert(new ICmpInst(CmpInst::ICMP_ULE, Magnitude,
                                               getInt(MaxParameterMagnitude)));
    RangeChecks[Symbol] = Check;
    emitCheck(Check);
  }
  return Parameters[Symbol] = Result;
}

SymbolId CodeGenContext::findParameter(StringRef Name) const {
  return find_if(N.Parameters,
                 [&](const Parameter &P) { return P.Name == Name; }) -
         N.Parameters.begin();
}

Value *CodeGenContext::getParameter(StringRef Name) {
  return getParameter(findParameter(Name));
}

/// Lowers the limits of the parameters in `F`, which is multiplied by `Scale`,
/// so that no term overflows.
void CodeGenContext::limitParameters(const Expr &F, double Scale) {
  constexpr double MaxTerm = int64_t{1} << 58;
  if (Instruction *Check = F.Kind == Expr::Parameter
                               ? RangeChecks.lookup(findParameter(F.Name))
                               : nullptr;
      Check &&
      MaxTerm / Scale < cast<ConstantInt>(Check->getOperand(1))->getSExtValue())
    Check->setOperand(1, getInt(static_cast<int64_t>(MaxTerm / Scale)));
  if (F.Kind == Expr::FloorDiv)
    Scale = std::max(Scale / static_cast<double>(F.Immediate), 1.0);
  for (auto [Index, Argument] : enumerate(F.Arguments))
    limitParameters(Argument, F.Kind == Expr::Sum
                                  ? Scale * std::abs(F.Coefficients[Index])
                                  : Scale);
}

Value *CodeGenContext::evaluate(const Polynomial &P) {
  Value *Sum = nullptr;
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Value *Term = getInt(Coefficient);
    for (SymbolId Symbol : Factors)
      Term = B.CreateMul(getParameter(Symbol), Term);
    Sum = Sum ? B.CreateAdd(Sum, Term) : Term;
  }
  return Sum ? Sum : getInt(0);
}

CodeGenContext::SumParts
CodeGenContext::emitSumParts(const Expr &F, ArrayRef<Value *> Points) {
  // Parameters come first and the innermost variable last, so that partial sums
  // can be hoisted. Constants are folded into one term.
  SmallVector<Value *> Terms;
  // An induction variable with a large step may wrap around, as in the source.
  bool NoWrap = all_of(F.Coefficients, isInt<27>);
  for (bool Variable : {false, true})
    for (auto [Coefficient, Argument] : zip(F.Coefficients, F.Arguments))
      if ((Argument.Kind != Expr::Parameter) == Variable) {
        Value *Term = evaluate(Argument, Points);
        Terms.push_back(
            Coefficient == 1
                ? Term
                : B.CreateMul(Term, splatToMatch(getInt(Coefficient), Term), "",
                              /*HasNUW=*/false, NoWrap));
      }
  limitParameters(F, 1);
  Value *ConstantTerm = getInt(F.Immediate);
  Value *Scalar = nullptr;
  Value *Vector = nullptr;
  for (Value *Term : Terms) {
    Value *&Part = Term->getType()->isVectorTy() ? Vector
                   : isa<Constant>(Term)         ? ConstantTerm
                                                 : Scalar;
    Part = Part ? B.CreateAdd(Part, Term, "", /*HasNUW=*/false, NoWrap) : Term;
  }
  return {Scalar, Vector, ConstantTerm};
}

std::pair<Value *, Value *>
CodeGenContext::splitConstant(const Expr &F, ArrayRef<Value *> Points) {
  if (F.Kind != Expr::Sum)
    return {evaluate(F, Points), getInt(0)};
  SumParts Sum = emitSumParts(F, Points);
  return {Sum.Scalar ? Sum.Scalar : getInt(0), Sum.ConstantTerm};
}

std::pair<Value *, Value *> CodeGenContext::emitSum(const Expr &F,
                                                    ArrayRef<Value *> Points) {
  auto [Scalar, Vector, ConstantTerm] = emitSumParts(F, Points);
  if (!Scalar || ConstantTerm == getInt(0))
    return {Scalar ? Scalar : ConstantTerm, Vector};
  return {B.CreateNSWAdd(Scalar, ConstantTerm), Vector};
}

/// Whether a known condition implies `Sum >= 0` at the constant `Points`. So a
/// partial tile needs no masks in the rows and vectors that selected its
/// variant.
bool CodeGenContext::isKnownNonNegative(const Expr &Sum,
                                        ArrayRef<Value *> Points) const {
  if (Sum.Kind != Expr::Sum || Points.empty() ||
      !all_of(Sum.Coefficients, isInt<27>))
    return false;
  // `Sum` at the point where it is least.
  Expr Least{.Immediate = Sum.Immediate};
  for (auto [Coefficient, Term] : zip(Sum.Coefficients, Sum.Arguments)) {
    int64_t Index = Term.Immediate - std::ssize(InductionVariables);
    if (Term.Kind != Expr::Variable || Index < 0) {
      Least.Coefficients.push_back(Coefficient);
      Least.Arguments.push_back(Term);
    } else if (const auto *Point = dyn_cast<Constant>(Points[Index])) {
      ConstantRange Lanes = Point->toConstantRange();
      Least.Immediate += Coefficient * (Coefficient > 0 ? Lanes.getSignedMin()
                                                        : Lanes.getSignedMax())
                                           .getSExtValue();
    } else {
      return false;
    }
  }
  return any_of(KnownConditions, [&](const Expr *Known) {
    if (Known->Kind != Expr::IsNonNegative)
      return false;
    const Expr &Bound = Known->Arguments.front();
    return Bound.Kind == Expr::Sum && Bound.Immediate <= Least.Immediate &&
           Bound.Coefficients == Least.Coefficients &&
           Bound.Arguments == Least.Arguments;
  });
}

Value *CodeGenContext::emitComparison(const Expr &F, ArrayRef<Value *> Points,
                                      unsigned LaneBits) {
  CmpInst::Predicate Predicate =
      F.Kind == Expr::IsZero ? CmpInst::ICMP_EQ : CmpInst::ICMP_SGE;
  auto [Scalar, Vector] = emitSum(F.Arguments[0], Points);
  if (F.Kind == Expr::IsNonNegative &&
      isKnownNonNegative(F.Arguments[0], Points))
    return splatToMatch(B.getTrue(), Vector ? Vector : Scalar);
  if (!Vector)
    return B.CreateICmp(Predicate, Scalar, getInt(0));

  // Lane indices are small, so the scalar operand can saturate to `LaneBits`
  // bits.
  constexpr int64_t MaxLaneValue = 1 << 14;
  auto *Lanes = dyn_cast<ConstantDataVector>(Vector);
  if (Lanes && LaneBits < 64 &&
      all_of(
          seq(Lanes->getNumElements()),
          [&](unsigned Lane) {
            return Lanes->getElementAsAPInt(Lane).abs().ult(MaxLaneValue);
          })) {
    Scalar =
        B.CreateBinaryIntrinsic(Intrinsic::smin, Scalar, getInt(MaxLaneValue));
    Scalar =
        B.CreateBinaryIntrinsic(Intrinsic::smax, Scalar, getInt(-MaxLaneValue));
    Scalar = B.CreateTrunc(Scalar, B.getIntNTy(LaneBits));
    Vector =
        B.CreateTrunc(Vector, Vector->getType()->getWithNewBitWidth(LaneBits));
  }
  return B.CreateICmp(Predicate, splatToMatch(Scalar, Vector),
                      B.CreateNeg(Vector));
}

Value *CodeGenContext::evaluate(const Expr &F, ArrayRef<Value *> Points,
                                unsigned LaneBits) {
  switch (F.Kind) {
  case Expr::Variable:
    return static_cast<size_t>(F.Immediate) < InductionVariables.size()
               ? InductionVariables[F.Immediate]
               : Points[F.Immediate - InductionVariables.size()];
  case Expr::Parameter:
    return getParameter(F.Name);
  case Expr::Sum: {
    auto [Scalar, Vector] = emitSum(F, Points);
    return Vector ? B.CreateNSWAdd(splatToMatch(Scalar, Vector), Vector)
                  : Scalar;
  }
  case Expr::IsNonNegative:
  case Expr::IsZero:
    return emitComparison(F, Points, LaneBits);
  default:
    break;
  }

  SmallVector<Value *> Inputs;
  for (const Expr &Argument : F.Arguments)
    Inputs.push_back(evaluate(Argument, Points, LaneBits));
  for (Value *Reference : SmallVector<Value *>(Inputs))
    for (Value *&Part : Inputs)
      Part = splatToMatch(Part, Reference);
  if (F.Kind == Expr::Select)
    return B.CreateSelect(Inputs[0], Inputs[1], Inputs[2]);
  if (F.Kind == Expr::FloorDiv)
    return createFloorDivision(B, Inputs[0], F.Immediate);
  if (Inputs.empty())
    return B.getInt1(F.Kind == Expr::And);
  Value *Result = Inputs.front();
  for (Value *Part : drop_begin(Inputs))
    if (F.Kind == Expr::And)
      Result = B.CreateAnd(Result, Part);
    else if (F.Kind == Expr::Or)
      Result = B.CreateOr(Result, Part);
    else
      Result = B.CreateBinaryIntrinsic(F.Kind == Expr::Min ? Intrinsic::smin
                                                           : Intrinsic::smax,
                                       Result, Part);
  return Result;
}

} // namespace tessera
