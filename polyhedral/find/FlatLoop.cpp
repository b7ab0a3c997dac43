#include "polyhedral/find/FlatLoop.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"
#include <numeric>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

/// Below this, the guard and the divisions of the bounds cost more than those
/// of an innermost loop.
static constexpr int64_t MinInnermostTripCount = 16;
static constexpr int64_t MaxCoefficient = INT32_MAX;
static constexpr size_t MaxFactorCount = 12;

Product Product::operator*(const Product &Other) const {
  Product Result{Coefficient * Other.Coefficient, {}};
  std::ranges::merge(Factors, Other.Factors,
                     std::back_inserter(Result.Factors));
  return Result;
}

Product Product::removeCommon(const Product &Other) const {
  Product Result{Coefficient / std::gcd(Coefficient, Other.Coefficient), {}};
  std::ranges::set_difference(Factors, Other.Factors,
                              std::back_inserter(Result.Factors));
  return Result;
}

Literal stripNegations(Literal Test) {
  for (Value *Operand = nullptr; match(Test.first, m_Not(m_Value(Operand)));)
    Test = {Operand, !Test.second};
  return Test;
}

Literal getExitTest(const Loop &L) {
  auto *Branch = cast<BranchInst>(L.getHeader()->getTerminator());
  return stripNegations(
      {Branch->getCondition(), !L.contains(Branch->getSuccessor(0))});
}

bool isUnitCounter(const PHINode &Phi, const Loop &L) {
  return isIndexType(Phi.getType()) && L.getLoopLatch() &&
         match(Phi.getIncomingValueForBlock(L.getLoopLatch()),
               m_c_Add(m_Specific(&Phi), m_One()));
}

bool isUsedInAddress(const Value &V) {
  SmallSetVector<const Value *, 16> Values;
  Values.insert(&V);
  for (size_t Index = 0; Index < Values.size(); ++Index)
    for (const User *U : Values[Index]->users()) {
      if (isa<GetElementPtrInst>(U))
        return true;
      if (isa<BinaryOperator, CastInst, SelectInst, PHINode, MinMaxIntrinsic>(
              U) &&
          U->getType()->isIntegerTy())
        Values.insert(U);
    }
  return false;
}

Value *matchUpperBound(Literal Test, Value *Counter, NestGuard &Guard) {
  Test = stripNegations(Test);
  CmpPredicate Matched;
  Value *Bound = nullptr;
  if (!match(Test.first,
             m_c_ICmp(Matched, m_ZExtOrSExtOrSelf(m_Specific(Counter)),
                      m_Value(Bound))) ||
      Bound->getType()->getScalarSizeInBits() > 64)
    return nullptr;
  CmpInst::Predicate Relation = Matched;
  if (!Test.second)
    Relation = CmpInst::getInversePredicate(Relation);
  Bound = Guard.hoist(Bound);
  if (Bound && ICmpInst::isGT(Relation))
    return Guard.B.CreateAdd(Bound, ConstantInt::get(Bound->getType(), 1));
  return ICmpInst::isGE(Relation) || Relation == CmpInst::ICMP_EQ ? Bound
                                                                  : nullptr;
}

std::optional<CounterRange> matchCounter(const Loop &L, NestGuard &Guard) {
  for (PHINode &Phi : L.getHeader()->phis())
    if (isUnitCounter(Phi, L))
      if (Value *Bound = matchUpperBound(getExitTest(L), &Phi, Guard))
        if (Value *Start =
                Guard.hoist(Phi.getIncomingValueForBlock(L.getLoopPreheader())))
          return CounterRange{&Phi, Start, Bound};
  return std::nullopt;
}

void FlatLoopBuilder::noteType(const Value &V) {
  Has32BitValue |= V.getType()->isIntegerTy(32);
}

/// The sum of two such values fits in 64 bits.
int64_t FlatLoopBuilder::getMaxIndex() const {
  return Has32BitValue ? INT32_MAX : int64_t{1} << 61;
}

Product FlatLoopBuilder::factorize(Value *V) {
  if (auto *Defined = Definitions.find(V); Defined != Definitions.end()) {
    Product Expanded{Defined->second.Coefficient, {}};
    for (unsigned Factor : Defined->second.Factors)
      Expanded = Expanded * factorize(Factors[Factor]);
    return Expanded;
  }
  const APInt *Number = nullptr;
  if (match(V, m_APInt(Number)) && Number->isStrictlyPositive() &&
      Number->sle(MaxCoefficient))
    return {Number->getSExtValue(), {}};
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (match(V, m_ZExtOrSExt(m_Value(Left))) && Left->getType()->isIntegerTy(32))
    return factorize(Left);
  if (match(V, m_Mul(m_Value(Left), m_Value(Right)))) {
    Product Result = factorize(Left) * factorize(Right);
    noteType(*V);
    if (Result.Coefficient <= MaxCoefficient &&
        Result.Factors.size() <= MaxFactorCount)
      return Result;
  }
  return addFactor(V);
}

Product FlatLoopBuilder::addFactor(Value *V) {
  if (!is_contained(Factors, V))
    Factors.push_back(V);
  return {1, {static_cast<unsigned>(find(Factors, V) - Factors.begin())}};
}

bool FlatLoopBuilder::assumeDivisible(const Product &Multiple,
                                      const Product &Divisor) {
  Product Rest = Multiple.removeCommon(Divisor);
  Product Missing = Divisor.removeCommon(Multiple);
  if (Rest.Factors.size() != 1 || Missing.Factors.empty() ||
      Missing.Coefficient != 1 || Definitions.size() == MaxDigitCount)
    return false;
  Value *Factor = Factors[Rest.Factors.front()];
  if (isa<Constant>(Factor))
    return false;
  Guard.requireInRange(Factor, 1, INT64_MAX);
  Value *Quotient =
      Guard.B.CreateTrunc(Guard.emitExactQuotient(Guard.extendTo64(Factor),
                                                  emitWrappingProduct(Missing)),
                          Factor->getType());
  Factors.push_back(Quotient);
  Definitions[Factor] =
      Missing * Product{1, {static_cast<unsigned>(Factors.size() - 1)}};
  return true;
}

Value *FlatLoopBuilder::emitWrappingProduct(const Product &P) {
  Value *Result = Guard.B.getInt64(P.Coefficient);
  for (unsigned Factor : P.Factors)
    Result = Guard.B.CreateMul(Result, Guard.extendTo64(Factors[Factor]));
  return Result;
}

Value *FlatLoopBuilder::emitProduct(const Product &P, Type *T) {
  Value *Result = ConstantInt::get(T, P.Coefficient);
  for (unsigned Factor : P.Factors)
    Result = Guard.B.CreateNSWMul(
        Result, Guard.B.CreateSExtOrTrunc(Factors[Factor], T));
  return Result;
}

void FlatLoopBuilder::requireNoOverflow(const Product &P) {
  auto &B = Guard.B;
  Value *Partial = B.getInt64(P.Coefficient);
  Guard.requireInRange(Partial, 1, getMaxIndex());
  Type *Wide = B.getInt128Ty();
  for (unsigned Factor : P.Factors) {
    Guard.requireInRange(Factors[Factor], 1, getMaxIndex());
    Partial = B.CreateMul(B.CreateZExt(Partial, Wide),
                          B.CreateZExt(Factors[Factor], Wide));
    Guard.require(
        B.CreateICmpULE(Partial, ConstantInt::get(Wide, getMaxIndex())));
    Partial = B.CreateTrunc(Partial, B.getInt64Ty());
  }
}

void FlatLoopBuilder::addCounter(const CounterRange &Counter) {
  auto &B = Guard.B;
  noteType(*Counter.Phi);
  Guard.requireInRange(Counter.Start, 0, INT64_MAX);
  Guard.require(B.CreateICmpSLT(Guard.extendTo64(Counter.Start),
                                Guard.extendTo64(Counter.Bound)));
  erase_if(Slices, [&](const Slice &S) { return S.I == Counter.Phi; });
  Slices.push_back(
      {Counter.Phi, 0, static_cast<unsigned>(Strides.size()),
       B.CreateSub(Counter.Start,
                   B.CreateSExtOrTrunc(Begin, Counter.Phi->getType()))});
}

std::optional<FlatLoop> FlatLoopBuilder::finish(bool IsRoot) {
  auto &B = Guard.B;
  FlatLoop Flat{.L = &L, .ChangedByMerging = ChangedByMerging};
  for (unsigned Digit : seq<unsigned>(Strides.size()))
    if (!is_contained(MergedDigits, Digit))
      Flat.LoopDigits.push_back(Digit);
  const Product &LastStride = Strides.back();
  const Product &OuterStride = Strides[Flat.LoopDigits.back()];
  // An index whose quotient is no subscript, such as that of a ring buffer, is
  // likely to end in mid-row. The original loop would run that row.
  bool MayEndInMidRow =
      !OuterStride.divides(End) && none_of(Slices, [](const Slice &S) {
        return S.Low > 0 && isUsedInAddress(*S.I);
      });
  bool IsOneBox = match(Begin, m_Zero()) &&
                  (!MayEndInMidRow || (IsRoot && L.isInnermost()));
  if (!IsRoot && !IsOneBox)
    return std::nullopt;
  requireNoOverflow(End);
  if (!LastStride.divides(End))
    requireNoOverflow(LastStride);
  for (const Product &Divisor : Divisors)
    if (!Divisor.divides(LastStride))
      requireNoOverflow(Divisor);
  Guard.requireInRange(Begin, 0, getMaxIndex());
  Value *WideEnd = emitWrappingProduct(End);
  Guard.require(B.CreateICmpSGE(
      B.CreateSub(WideEnd, Guard.extendTo64(Begin)),
      B.getInt64(IsRoot && L.isInnermost() ? MinInnermostTripCount : 1)));

  // A truncated factor would be another parameter of the model.
  bool Is32Bit =
      Has32BitValue && all_of(LastStride.Factors, [&](unsigned Factor) {
        return Factors[Factor]->getType()->isIntegerTy(32);
      });
  Type *T = B.getIntNTy(Is32Bit ? 32 : 64);
  auto EmitRatio = [&](const Product &Multiple, const Product &Divisor) {
    return emitProduct(Multiple.removeCommon(Divisor), T);
  };
  Flat.Begin = B.CreateSExtOrTrunc(Begin, T);
  Flat.End = emitProduct(End, T);
  for (auto [Stride, Next] : zip(Strides, drop_begin(Strides)))
    Flat.Radices.push_back(EmitRatio(Next, Stride));
  for (auto [Digit, Next] : zip(Flat.LoopDigits, drop_begin(Flat.LoopDigits)))
    Flat.Extents.push_back(EmitRatio(Strides[Next], Strides[Digit]));
  if (IsOneBox && OuterStride.divides(End)) {
    Flat.OuterExtent = EmitRatio(End, OuterStride);
  } else if (IsOneBox) {
    // The original loop runs the rest of a root, so it may end in mid-row.
    size_t ConditionCount = Guard.Conditions.size();
    Flat.OuterExtent = B.CreateTrunc(
        Guard.emitExactQuotient(WideEnd, emitWrappingProduct(OuterStride)), T);
    if (IsRoot)
      Guard.Conditions.truncate(ConditionCount);
  }

  for (Slice &S : Flat.Slices = Slices) {
    if (S.Step)
      continue;
    if (S.Offset && match(S.Offset, m_Zero()))
      S.Offset = nullptr;
    // The last digit has no radix, so nothing else bounds it.
    if (S.Offset && S.High == Strides.size()) {
      Guard.requireInRange(S.Offset, -getMaxIndex(), getMaxIndex());
      Guard.requireInRange(B.CreateAdd(Guard.extendTo64(S.Offset), WideEnd),
                           -getMaxIndex(), getMaxIndex());
    }
  }
  for (Value *Defined : make_first_range(Definitions)) {
    Product Expanded = factorize(Defined);
    requireNoOverflow(Expanded);
    Flat.Factorizations.emplace_back(Defined,
                                     emitProduct(Expanded, Defined->getType()));
  }
  return Flat;
}

/// Whether `V` or a cast of it is divided, shifted right or masked.
static bool isDividend(const Value &V) {
  return any_of(V.users(), [](const User *U) {
    return match(U, m_CombineOr(m_IDiv(m_Value(), m_Value()),
                                m_IRem(m_Value(), m_Value()))) ||
           match(U, m_Shr(m_Value(), m_Value())) ||
           match(U, m_And(m_Value(), m_LowBitMask())) ||
           (isa<CastInst>(U) && isDividend(*U));
  });
}

/// The invariant that `I` adds to `Counter`, or null.
static Value *matchOffset(Instruction &I, PHINode &Counter, NestGuard &Guard) {
  Value *Offset = nullptr;
  if (&I == &Counter)
    return Constant::getNullValue(I.getType());
  if (match(&I, m_c_Add(m_Specific(&Counter), m_Value(Offset))))
    return Guard.hoist(Offset);
  if (match(&I, m_Sub(m_Specific(&Counter), m_Value(Offset))))
    if (Value *Hoisted = Guard.hoist(Offset))
      return Guard.B.CreateNeg(Hoisted);
  return nullptr;
}

std::optional<FlatLoop> matchFlatLoop(const Loop &L, bool IsRoot,
                                      NestGuard &Guard,
                                      const DominatorTree &DT) {
  auto TryMatcher = [&](function_ref<bool(FlatLoopBuilder &)> Matcher) {
    size_t ConditionCount = Guard.Conditions.size();
    FlatLoopBuilder Builder(L, Guard);
    std::optional<FlatLoop> Flat =
        Matcher(Builder) ? Builder.finish(IsRoot) : std::nullopt;
    if (!Flat)
      Guard.Conditions.truncate(ConditionCount);
    return Flat;
  };
  if (std::optional<FlatLoop> Flat = TryMatcher(
          [&](FlatLoopBuilder &Builder) { return matchCarries(Builder, DT); }))
    return Flat;
  std::optional<CounterRange> Counter = matchCounter(L, Guard);
  if (!Counter)
    return std::nullopt;

  SmallVector<Instruction *> Indices{Counter->Phi};
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (isa<BinaryOperator>(I) && is_contained(I.operands(), Counter->Phi))
        Indices.push_back(&I);
  for (Instruction *Index : Indices)
    if (Value *Offset = isDividend(*Index)
                            ? matchOffset(*Index, *Counter->Phi, Guard)
                            : nullptr)
      if (std::optional<FlatLoop> Flat =
              TryMatcher([&](FlatLoopBuilder &Builder) {
                auto AddOffset = [&](Value *V) {
                  return Guard.B.CreateAdd(Guard.extendTo64(V),
                                           Guard.extendTo64(Offset));
                };
                Builder.Begin = AddOffset(Counter->Start);
                if (!matchDivisions(Builder, *Index, AddOffset(Counter->Bound)))
                  return false;
                Builder.addCounter(*Counter);
                if (IsRoot)
                  mergeDigits(Builder);
                return true;
              }))
        return Flat;
  return std::nullopt;
}

} // namespace tessera
