// Finds adjacent digits that the body only recombines, as in
// `(batch * rows + row) * width`. One loop over both gives longer tiles, and
// packs the other operands once.
//
// With `q = floor(index / stride)` for the stride of the higher digit, the
// digits may merge if the coefficient of `q` is zero in every value that has a
// use other than linear arithmetic.
#include "polyhedral/find/FlatLoop.h"
#include "llvm/IR/PatternMatch.h"
#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {
namespace {

/// A value's coefficients of the quotients, modulo 2^64.
struct Dependence {
  /// Keyed by the quotient's digit and by the run-time factors.
  std::map<std::pair<unsigned, std::vector<unsigned>>, uint64_t> Terms;
  /// Whether sign extension distributes over the value's computation.
  bool IsExact = true;

  void add(const Dependence &Other, const Product &Scale) {
    IsExact &= Other.IsExact;
    for (const auto &[Key, Coefficient] : Other.Terms) {
      std::pair Scaled(Key.first, (Product{1, Key.second} * Scale).Factors);
      Terms[Scaled] += Coefficient * Scale.Coefficient;
      if (!Terms[Scaled])
        Terms.erase(Scaled);
    }
  }
};

class MergeAnalysis {
public:
  MergeAnalysis(FlatLoopBuilder &Builder, ArrayRef<unsigned> Digits)
      : Builder(Builder), Digits(Digits) {}
  /// Whether each of `Digits` may merge into the digit below it.
  bool run();

  MapVector<Instruction *, Dependence> Dependences;

private:
  const Dependence *findDependence(Value *V) const {
    const auto *Found = Dependences.find(dyn_cast<Instruction>(V));
    return Found == Dependences.end() ? nullptr : &Found->second;
  }
  Product factorizeExactly(Value *V);
  Dependence evaluateSlice(const Slice &S) const;
  std::optional<Dependence> evaluateAddress(GEPOperator &Address) const;
  std::optional<Dependence> evaluate(Instruction &I);

  FlatLoopBuilder &Builder;
  ArrayRef<unsigned> Digits;
};

} // namespace

static const Product One;
static const Product MinusOne{-1, {}};

/// Splits `V` only at multiplications that cannot wrap around in 32 bits.
Product MergeAnalysis::factorizeExactly(Value *V) {
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (Product Whole = Builder.factorize(V);
      Whole.divides(Builder.Strides.back()) || isa<Constant>(V))
    return Whole;
  if (match(V, m_SExt(m_Value(Left))))
    return factorizeExactly(Left);
  if (match(V, m_NSWMul(m_Value(Left), m_Value(Right))) ||
      (V->getType()->isIntegerTy(64) &&
       match(V, m_Mul(m_Value(Left), m_Value(Right)))))
    if (Product Result = factorizeExactly(Left) * factorizeExactly(Right);
        Result.Coefficient <= INT32_MAX)
      return Result;
  // An OpenMP body loads the bounds of its collapsed loops again.
  if (auto *Load = dyn_cast<LoadInst>(V))
    for (unsigned Index : Builder.Strides.back().Factors)
      if (auto *Bound = dyn_cast<LoadInst>(Builder.getFactor(Index));
          Bound && Bound->getType() == Load->getType() &&
          Bound->getPointerOperand() == Load->getPointerOperand()) {
        Builder.Guard.require(Builder.Guard.B.CreateICmpEQ(Load, Bound));
        return {1, {Index}};
      }
  return Builder.addFactor(V);
}

Dependence MergeAnalysis::evaluateSlice(const Slice &S) const {
  auto GetQuotient = [](unsigned Digit) {
    return Dependence{{{{Digit, {}}, 1}}};
  };
  Dependence Result;
  if (is_contained(Digits, S.Low))
    Result.add(GetQuotient(S.Low), One);
  if (is_contained(Digits, S.High))
    Result.add(GetQuotient(S.High),
               Builder.Strides[S.High].removeCommon(Builder.Strides[S.Low]) *
                   MinusOne);
  return Result;
}

std::optional<Dependence>
MergeAnalysis::evaluateAddress(GEPOperator &Address) const {
  const DataLayout &Layout = Builder.L.getHeader()->getDataLayout();
  SmallMapVector<Value *, APInt, 4> Scales;
  APInt Offset(64, 0);
  if (!Address.getType()->isPointerTy() ||
      Layout.getIndexTypeSizeInBits(Address.getType()) != 64 ||
      !Address.collectOffset(Layout, 64, Scales, Offset))
    return std::nullopt;
  Dependence Result;
  if (const Dependence *Base = findDependence(Address.getPointerOperand()))
    Result = *Base;
  for (const auto &[Index, Scale] : Scales)
    if (const Dependence *Part = findDependence(Index)) {
      if (!Index->getType()->isIntegerTy(64))
        return std::nullopt;
      Result.add(*Part, {Scale.getSExtValue(), {}});
    }
  return Result;
}

/// For an instruction with an operand in `Dependences`.
std::optional<Dependence> MergeAnalysis::evaluate(Instruction &I) {
  if (auto *Address = dyn_cast<GEPOperator>(&I))
    return evaluateAddress(*Address);
  if (!isIndexType(I.getType()))
    return std::nullopt;
  Dependence Result;
  switch (I.getOpcode()) {
  case Instruction::SExt:
    Result = *findDependence(I.getOperand(0));
    return Result.IsExact ? std::optional(Result) : std::nullopt;
  case Instruction::Trunc:
    return Dependence{findDependence(I.getOperand(0))->Terms, false};
  case Instruction::Add:
  case Instruction::Sub:
    for (const Use &U : I.operands())
      if (const Dependence *Part = findDependence(U))
        Result.add(*Part, I.getOpcode() == Instruction::Sub && U.getOperandNo()
                              ? MinusOne
                              : One);
    break;
  case Instruction::Mul: {
    unsigned Varying = !findDependence(I.getOperand(0));
    Value *Factor = Builder.Guard.hoist(I.getOperand(!Varying));
    if (!Factor)
      return std::nullopt;
    Result.add(*findDependence(I.getOperand(Varying)),
               factorizeExactly(Factor));
    break;
  }
  default:
    return std::nullopt;
  }
  Result.IsExact &= I.hasNoSignedWrap();
  return Result;
}

bool MergeAnalysis::run() {
  // The blocks are in reverse post-order, so only a phi precedes an operand.
  for (BasicBlock *Block : Builder.L.blocks())
    for (Instruction &I : *Block) {
      const Slice *S = find_if(Builder.Slices,
                               [&](const Slice &Part) { return Part.I == &I; });
      std::optional<Dependence> Result = Dependence();
      if (S != Builder.Slices.end())
        Result = evaluateSlice(*S);
      else if (any_of(I.operands(),
                      [&](Value *V) { return findDependence(V); }))
        Result = evaluate(I);
      if (!Result)
        return false;
      if (Result->Terms.empty())
        continue;
      if (any_of(I.users(), [&](User *U) {
            return isa<PHINode>(U) || !Builder.L.contains(cast<Instruction>(U));
          }))
        return false;
      Dependences.insert({&I, std::move(*Result)});
    }
  return true;
}

void mergeDigits(FlatLoopBuilder &Builder) {
  for (unsigned Digit : seq<unsigned>(1, Builder.Strides.size())) {
    size_t ConditionCount = Builder.Guard.Conditions.size();
    Builder.MergedDigits.push_back(Digit);
    if (MergeAnalysis Analysis(Builder, Builder.MergedDigits); Analysis.run()) {
      Builder.ChangedByMerging =
          to_vector(make_first_range(Analysis.Dependences));
    } else {
      Builder.MergedDigits.pop_back();
      Builder.Guard.Conditions.truncate(ConditionCount);
    }
  }
}

} // namespace tessera
