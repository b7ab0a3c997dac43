// Finds the digits of a flat index that the source extracts with `/` and `%`,
// with shifts and masks, or by subtracting the higher digits.
#include "polyhedral/find/FlatLoop.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {
namespace {

/// `Scale * floor(index / Stride)`. The scale may be negative, and divides the
/// stride.
struct Term {
  Product Stride;
  Product Scale;
};

using Sum = SmallVector<Term, 2>;

/// `Scale * floor((index mod High) / Low)`, where `Low` divides `High`.
struct ScaledSlice {
  Product Scale;
  Product Low;
  std::optional<Product> High;
};

class DivisionMatcher {
public:
  DivisionMatcher(FlatLoopBuilder &Builder, Instruction &Index)
      : Builder(Builder), Index(Index) {}

  /// Returns false if it has assumed a divisibility, and has to be run again on
  /// the new factors.
  bool run();
  bool isProfitable() const;

private:
  std::optional<Sum> evaluate(Instruction &I);
  std::optional<Sum> evaluateDivision(Instruction &I, const Sum &Dividend);
  std::optional<Sum> evaluateProduct(Sum Terms, Value *Factor);
  void selectStrides();

  FlatLoopBuilder &Builder;
  Instruction &Index;
  MapVector<Instruction *, Sum> Sums;
  /// The strides that a division by a run-time value has produced.
  SmallVector<Product> RequiredStrides;
  /// Those of them that are the stride of a quotient.
  SmallVector<Product> QuotientStrides;
  bool HasNewFactors = false;
};

} // namespace

static const Product One;
static const Product MinusOne{-1, {}};

static std::optional<Sum> addSums(Sum Result, const Sum &Other,
                                  const Product &Sign) {
  constexpr size_t MaxTermCount = 4;
  for (Term Added : Other) {
    Added.Scale = Added.Scale * Sign;
    auto *Same = find_if(Result, [&](const Term &T) {
      return T.Stride == Added.Stride && T.Scale.Factors == Added.Scale.Factors;
    });
    if (Same == Result.end()) {
      Result.push_back(Added);
      continue;
    }
    Same->Scale.Coefficient += Added.Scale.Coefficient;
    if (!Same->Scale.Coefficient)
      Result.erase(Same);
    else if (Same->Stride.Coefficient % Same->Scale.Coefficient)
      return std::nullopt;
  }
  return Result.size() <= MaxTermCount ? std::optional(Result) : std::nullopt;
}

static std::optional<ScaledSlice> matchScaledSlice(Sum Terms) {
  if (Terms.size() == 2 && Terms[0].Scale.Coefficient < 0)
    std::swap(Terms[0], Terms[1]);
  if (Terms.empty() || Terms.size() > 2 || Terms[0].Scale.Coefficient < 0)
    return std::nullopt;
  const auto &[Low, Scale] = Terms[0];
  if (Terms.size() == 1)
    return ScaledSlice{Scale, Low, std::nullopt};
  const Product &High = Terms[1].Stride;
  if (!Low.divides(High) ||
      Terms[1].Scale != Scale * High.removeCommon(Low) * MinusOne)
    return std::nullopt;
  return ScaledSlice{Scale, Low, High};
}

static std::optional<ScaledSlice> matchSlice(const Sum &Terms) {
  std::optional<ScaledSlice> Scaled = matchScaledSlice(Terms);
  return Scaled && Scaled->Scale == One ? Scaled : std::nullopt;
}

/// For a shift or a mask, the power of two that it stands for.
static Value *getArithmeticOperand(Instruction &I) {
  const APInt *Number = nullptr;
  if (!I.isShift() && I.getOpcode() != Instruction::And)
    return I.getOperand(1);
  if (!match(I.getOperand(1), m_APInt(Number)))
    return nullptr;
  if (I.isShift())
    return Number->ult(31)
               ? ConstantInt::get(I.getType(), 1U << Number->getZExtValue())
               : nullptr;
  return Number->isMask() && Number->ult(INT32_MAX)
             ? ConstantInt::get(I.getType(), *Number + 1)
             : nullptr;
}

std::optional<Sum> DivisionMatcher::evaluateDivision(Instruction &I,
                                                     const Sum &Dividend) {
  std::optional<ScaledSlice> Result = matchSlice(Dividend);
  Value *Operand = Result ? getArithmeticOperand(I) : nullptr;
  Value *Hoisted = Operand ? Builder.Guard.hoist(Operand) : nullptr;
  if (!Hoisted || match(Hoisted, m_NonPositive()))
    return std::nullopt;
  Product Divisor = Builder.factorize(Hoisted);
  Product Stride = Result->Low * Divisor;
  if (Divisor == One || Stride.Coefficient > INT32_MAX ||
      Result->High == Stride)
    return std::nullopt;
  if (Result->High && !Stride.divides(*Result->High)) {
    HasNewFactors = Builder.assumeDivisible(*Result->High, Stride);
    return std::nullopt;
  }
  bool IsRemainder = is_contained(
      {Instruction::SRem, Instruction::URem, Instruction::And}, I.getOpcode());
  if (!is_contained(Builder.Divisors, Stride))
    Builder.Divisors.push_back(Stride);
  if (!Divisor.Factors.empty()) {
    RequiredStrides.push_back(Stride);
    if (!IsRemainder)
      QuotientStrides.push_back(Stride);
  }
  if (IsRemainder)
    Result->High = Stride;
  else
    Result->Low = Stride;
  Sum Terms{{Result->Low, One}};
  if (Result->High)
    Terms.push_back(
        {*Result->High, Result->High->removeCommon(Result->Low) * MinusOne});
  return Terms;
}

std::optional<Sum> DivisionMatcher::evaluateProduct(Sum Terms, Value *Factor) {
  Value *Hoisted = Factor ? Builder.Guard.hoist(Factor) : nullptr;
  if (!Hoisted || Terms.empty())
    return std::nullopt;
  Product Multiplier = Builder.factorize(Hoisted);
  for (Term &T : Terms) {
    T.Scale = T.Scale * Multiplier;
    if (Product Rest = T.Scale.removeCommon(T.Stride);
        Rest != One && Rest != MinusOne)
      return std::nullopt;
  }
  return Terms;
}

std::optional<Sum> DivisionMatcher::evaluate(Instruction &I) {
  if (&I == &Index)
    return Sum{{One, One}};
  if (!isa<BinaryOperator, SExtInst, ZExtInst, TruncInst>(I) ||
      !isIndexType(I.getType()))
    return std::nullopt;
  auto FindSum = [&](Value *V) -> const Sum * {
    auto *Found = Sums.find(dyn_cast<Instruction>(V));
    return Found == Sums.end() ? nullptr : &Found->second;
  };
  const Sum *Left = FindSum(I.getOperand(0));
  // A scaled slice is at most the index, so a cast preserves it.
  if (isa<CastInst>(I))
    return Left && matchScaledSlice(*Left) ? std::optional(*Left)
                                           : std::nullopt;
  const Sum *Right = FindSum(I.getOperand(1));
  if (Right && I.getOpcode() == Instruction::Mul)
    return evaluateProduct(*Right, I.getOperand(0));
  if (!Left)
    return std::nullopt;
  switch (I.getOpcode()) {
  case Instruction::Add:
    return Right ? addSums(*Left, *Right, One) : std::nullopt;
  case Instruction::Sub:
    return Right ? addSums(*Left, *Right, MinusOne) : std::nullopt;
  case Instruction::Mul:
  case Instruction::Shl:
    return evaluateProduct(*Left, getArithmeticOperand(I));
  case Instruction::Or:
  case Instruction::Xor:
    return std::nullopt;
  default:
    return evaluateDivision(I, *Left);
  }
}

/// Chooses strides each of which divides the next. A division by a constant can
/// stay in the body, where it is quasi-affine.
void DivisionMatcher::selectStrides() {
  SmallVector<Product> Sorted = Builder.Divisors;
  std::ranges::stable_sort(Sorted, {}, [](const Product &P) {
    return std::pair(P.Factors.size(), P.Coefficient);
  });
  SmallVector<Product> &Strides = Builder.Strides = {One};
  auto IsOptional = [&](const Product &P) {
    return P != One && !is_contained(RequiredStrides, P);
  };
  for (const Product &Stride : Sorted) {
    while (!Strides.back().divides(Stride) && IsOptional(Strides.back()))
      Strides.pop_back();
    const Product &Last = Strides.back();
    if (Last.divides(Stride)) {
      Strides.push_back(Stride);
    } else if (!IsOptional(Stride)) {
      HasNewFactors = (is_contained(QuotientStrides, Stride) &&
                       Builder.assumeDivisible(Stride, Last)) ||
                      (is_contained(QuotientStrides, Last) &&
                       Builder.assumeDivisible(Last, Stride));
      Strides = {One};
      return;
    }
  }
  while (IsOptional(Strides.back()) &&
         Strides.back().Coefficient <
             MinConstantDivisor * Strides.end()[-2].Coefficient)
    Strides.pop_back();
}

bool DivisionMatcher::run() {
  Builder.Divisors.clear();
  // The blocks are in reverse post-order.
  for (BasicBlock *Block : Builder.L.blocks())
    for (Instruction &I : *Block) {
      if (std::optional<Sum> Terms = evaluate(I))
        Sums.insert({&I, *Terms});
      if (HasNewFactors)
        return false;
    }
  selectStrides();
  if (HasNewFactors)
    return false;

  ArrayRef<Product> Strides = Builder.Strides;
  for (const auto &[I, Terms] : Sums) {
    Builder.noteType(*I);
    std::optional<ScaledSlice> Part = matchSlice(Terms);
    if (!Part || !is_contained(Strides, Part->Low) ||
        (Part->High && !is_contained(Strides, *Part->High)))
      continue;
    const Product *High =
        Part->High ? find(Strides, *Part->High) : Strides.end();
    Builder.Slices.push_back(
        {I, static_cast<unsigned>(find(Strides, Part->Low) - Strides.begin()),
         static_cast<unsigned>(High - Strides.begin())});
  }
  return true;
}

/// Excludes the periodic indices and the constant divisors that the model
/// handles as they are.
bool DivisionMatcher::isProfitable() const {
  size_t DigitCount = Builder.Strides.size();
  if (DigitCount < 2 || DigitCount > MaxDigitCount)
    return false;
  bool IndexesByQuotient = any_of(Builder.Slices, [](const Slice &S) {
    return S.Low > 0 && isUsedInAddress(*S.I);
  });
  bool IndexesByRemainder = any_of(Builder.Slices, [&](const Slice &S) {
    return S.High < DigitCount && isUsedInAddress(*S.I);
  });
  if (Builder.Strides.back().Factors.empty())
    return IndexesByQuotient && IndexesByRemainder;
  return IndexesByQuotient || (isa<PHINode>(Index) &&
                               (IndexesByRemainder || Builder.L.isInnermost()));
}

bool matchDivisions(FlatLoopBuilder &Builder, Instruction &Index,
                    ArrayRef<Value *> EndFactors) {
  for (;;)
    if (DivisionMatcher Matcher(Builder, Index); Matcher.run()) {
      for (Value *Factor : EndFactors)
        Builder.End = Builder.End * Builder.factorize(Factor);
      return Matcher.isProfitable();
    }
}

} // namespace tessera
