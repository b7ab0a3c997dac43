#include "polyhedral/generate/VectorMath.h"
#include "polyhedral/generate/Guards.h"
#include "polyhedral/generate/Runtime.h"
#include "polyhedral/support/Calls.h"
#include "llvm/IR/Module.h"
#include <cmath>
#include <numbers>

using namespace llvm;

namespace tessera {
namespace {

/// A floating-point vector whose operators emit instructions.
struct Real {
  IRBuilderBase &B;
  Value *V;

  Real wrap(Value *Other) const { return {B, Other}; }
  Real getConstant(double Number) const {
    return wrap(ConstantFP::get(V->getType(), Number));
  }
  Value *getBits() const {
    return B.CreateBitCast(
        V, VectorType::getInteger(cast<VectorType>(V->getType())));
  }
  Real fromBits(Value *Bits) const {
    return wrap(B.CreateBitCast(Bits, V->getType()));
  }
  Real convert(Type *Element) const {
    return wrap(B.CreateFPCast(V, V->getType()->getWithNewType(Element)));
  }
  Real widen() const { return convert(B.getDoubleTy()); }
  Real narrow() const { return convert(B.getFloatTy()); }
  Real abs() const { return wrap(B.CreateUnaryIntrinsic(Intrinsic::fabs, V)); }
  /// Whether the lane is in [`Low`, `High`), for bounds that are not negative.
  /// Compares the bits, as a floating-point comparison would signal on NaN.
  Value *isInRange(double Low, double High) const {
    Value *First = getConstant(Low).getBits();
    return B.CreateICmpULT(B.CreateSub(getBits(), First),
                           B.CreateSub(getConstant(High).getBits(), First));
  }
  Real replaceUnless(Value *Condition, double Replacement) const {
    // LLVM takes exceptions to be unobservable, and would sink a plain select.
    return wrap(B.CreateArithmeticFence(
        B.CreateSelect(Condition, V, getConstant(Replacement).V),
        V->getType()));
  }

  Real operator-() const { return wrap(B.CreateFNeg(V)); }
  Real operator+(Real Other) const { return wrap(B.CreateFAdd(V, Other.V)); }
  Real operator-(Real Other) const { return wrap(B.CreateFSub(V, Other.V)); }
  Real operator*(Real Other) const { return wrap(B.CreateFMul(V, Other.V)); }
  Real operator/(Real Other) const { return wrap(B.CreateFDiv(V, Other.V)); }
  Real operator+(double Number) const { return *this + getConstant(Number); }
  Real operator*(double Number) const { return *this * getConstant(Number); }
};

} // namespace

/// Adding this rounds to an integer, which the low bits of the sum then hold.
static constexpr double RoundingShift = 0x1.8p52;
static constexpr double Ln2 = std::numbers::ln2;
static constexpr double Infinity = std::numeric_limits<double>::infinity();
/// Below this magnitude, `expf` gives a normal number.
static constexpr double MaxFloatExponent = 87;

/// `A * Factor + Addend`, fused if the target has the instruction. The
/// functions of doubles are used only where it does.
static Real multiplyAdd(Real A, Real Factor, Real Addend) {
  return A.wrap(A.B.CreateIntrinsic(A.V->getType(), Intrinsic::fmuladd,
                                    {A.V, Factor.V, Addend.V}));
}

static Real multiplyAdd(Real A, double Factor, Real Addend) {
  return multiplyAdd(A, A.getConstant(Factor), Addend);
}

/// The first `Count` terms of a power series in `X`.
static Real evaluateSeries(Real X, int Count,
                           function_ref<double(int)> GetCoefficient) {
  Value *Sum = X.getConstant(GetCoefficient(Count - 1)).V;
  for (int Power = Count - 2; Power >= 0; --Power)
    Sum = multiplyAdd(X.wrap(Sum), X, X.getConstant(GetCoefficient(Power))).V;
  return X.wrap(Sum);
}

static double getInverseFactorial(int Number) {
  double Factorial = 1;
  for (int Factor = 2; Factor <= Number; ++Factor)
    Factorial *= Factor;
  return 1 / Factorial;
}

/// `X` times two to the integer in the low bits of `Shifted`.
static Real scaleByPowerOfTwo(Real X, Real Shifted) {
  Value *Exponent = X.B.CreateShl(Shifted.getBits(), 52);
  return X.fromBits(X.B.CreateAdd(X.getBits(), Exponent));
}

/// Splits a positive, normal `X` into a mantissa in [√½, √2) and an exponent.
static std::pair<Real, Real> splitExponent(Real X) {
  IRBuilderBase &B = X.B;
  unsigned Shift = X.V->getType()->getFPMantissaWidth() - 1;
  Value *Exponent = B.CreateAShr(
      B.CreateSub(X.getBits(),
                  X.getConstant(std::numbers::sqrt2 / 2).getBits()),
      Shift);
  Real Mantissa =
      X.fromBits(B.CreateSub(X.getBits(), B.CreateShl(Exponent, Shift)));
  Exponent =
      B.CreateTrunc(Exponent, Exponent->getType()->getWithNewBitWidth(32));
  return {Mantissa.widen(),
          X.wrap(B.CreateSIToFP(
              Exponent, X.V->getType()->getWithNewType(B.getDoubleTy())))};
}

static Approximation compareBounds(Real Low, Real High, Value *IsInRange) {
  IRBuilderBase &B = Low.B;
  Value *Differ = B.CreateICmpNE(Low.getBits(), High.getBits());
  return {Low.V, B.CreateOr(B.CreateNot(IsInRange), Differ)};
}

/// Rounds `Y`, which the library's value is within `Error` of. Unless
/// `IsExact`, any result close to `Y` is right.
static Approximation roundToFloat(Real Y, Real Error, Value *IsInRange,
                                  bool IsExact) {
  Real Low = (IsExact ? Y - Error : Y).narrow();
  return compareBounds(Low, IsExact ? (Y + Error).narrow() : Low, IsInRange);
}

/// Like `roundToFloat`, for the unevaluated sum of `Head` and `Tail`.
static Approximation roundToDouble(Real Head, Real Tail, Real Error,
                                   Value *IsInRange, bool IsExact) {
  Real Low = Head + (IsExact ? Tail - Error : Tail);
  return compareBounds(Low, IsExact ? Head + (Tail + Error) : Low, IsInRange);
}

/// The relative error is below 1.1e-11.
static Real approximateExp(Real X) {
  Real Shifted =
      multiplyAdd(X, std::numbers::log2e, X.getConstant(RoundingShift));
  Real Reduced = multiplyAdd(Shifted + -RoundingShift, -Ln2, X);
  return scaleByPowerOfTwo(evaluateSeries(Reduced, 10, getInverseFactorial),
                           Shifted);
}

/// For a `float`. The relative error is below 2e-12.
static Real approximateLog(Real X) {
  auto [Mantissa, Exponent] = splitExponent(X);
  Real Sum = Mantissa + 1;
  // A division of floats and one Newton step are faster than one of doubles.
  Real Estimate = (X.getConstant(1) / Sum.narrow()).widen();
  Real Quotient = (Mantissa + -1) * Estimate;
  Real Ratio = multiplyAdd(
      Quotient, multiplyAdd(-Sum, Estimate, Sum.getConstant(1)), Quotient);
  Real Series = evaluateSeries(Ratio * Ratio, 7,
                               [](int Power) { return 2.0 / (2 * Power + 1); });
  return multiplyAdd(Exponent, Ln2, Ratio * Series);
}

/// Makes the lanes zero in which `X` is from `-Limit` down to minus infinity.
/// They are common, as masked logits and in the tails of a Gaussian.
static Approximation addUnderflows(Approximation Rounded, Real X,
                                   double Limit) {
  IRBuilderBase &B = X.B;
  Value *Underflows = (-X).isInRange(Limit, Infinity);
  Value *IsZero = B.CreateOr(
      Underflows,
      B.CreateICmpEQ(X.getBits(), X.getConstant(-Infinity).getBits()));
  return {B.CreateSelect(IsZero, X.getConstant(0).V, Rounded.Result),
          B.CreateAnd(Rounded.IsUncertain, B.CreateNot(IsZero)), Underflows};
}

/// The library's relative error is 1.69 * 2^-34.
static constexpr double ExpfError = 1.15e-10;

static Approximation emitExpf(ArrayRef<Real> Arguments, bool IsExact) {
  Value *IsInRange = Arguments[0].abs().isInRange(0, MaxFloatExponent);
  Real Y = approximateExp(Arguments[0].replaceUnless(IsInRange, 0).widen());
  return addUnderflows(roundToFloat(Y, Y * ExpfError, IsInRange, IsExact),
                       Arguments[0], 105);
}

/// The library's relative error is 1.957 * 2^-26. Its polynomial is the only
/// source of that, and has an absolute error of 2.4e-9.
static Approximation emitLogf(ArrayRef<Real> Arguments, bool IsExact) {
  Value *IsInRange = Arguments[0].isInRange(0x1p-126, Infinity);
  Real Y = approximateLog(Arguments[0].replaceUnless(IsInRange, 1));
  Real Relative = Y.abs() * 2.93e-8;
  Value *Absolute = Y.getConstant(2.5e-9).V;
  Value *IsSmaller = Y.B.CreateFCmpOLT(Relative.V, Absolute);
  return roundToFloat(Y,
                      Y.wrap(Y.B.CreateSelect(IsSmaller, Relative.V, Absolute)),
                      IsInRange, IsExact);
}

/// The library's logarithm has a relative error of 1.83 * 2^-33, which the
/// exponent magnifies.
static Approximation emitPowf(ArrayRef<Real> Arguments, bool IsExact) {
  IRBuilderBase &B = Arguments[0].B;
  Value *IsNormal = Arguments[0].isInRange(0x1p-126, Infinity);
  Value *IsFinite = Arguments[1].abs().isInRange(0, Infinity);
  Real Logarithm = approximateLog(Arguments[0].replaceUnless(IsNormal, 1));
  Real Exponent = Logarithm * Arguments[1].replaceUnless(IsFinite, 0).widen();
  Real Magnitude = Exponent.abs();
  Value *IsSmall = Magnitude.isInRange(0, MaxFloatExponent);
  Real Y = approximateExp(Exponent.replaceUnless(IsSmall, 0));
  Real Relative = multiplyAdd(Magnitude.replaceUnless(IsSmall, 0), 2.2e-10,
                              Y.getConstant(ExpfError));
  Approximation Rounded = roundToFloat(
      Y, Y * Relative, B.CreateAnd({IsNormal, IsFinite, IsSmall}), IsExact);
  Value *IsZero = B.CreateIsNull(Arguments[0].getBits());
  IsZero = B.CreateAnd(IsZero, Arguments[1].isInRange(0x1p-126, Infinity));
  return {B.CreateSelect(IsZero, Arguments[0].V, Rounded.Result),
          B.CreateAnd(Rounded.IsUncertain, B.CreateNot(IsZero))};
}

/// The library's polynomials for the sine and the cosine of the reduced
/// argument have relative errors of 4.0e-9 and 8.2e-11, and its reduction loses
/// up to 2^-52 for each quadrant.
template <unsigned QuadrantOffset>
static Approximation emitSinf(ArrayRef<Real> Arguments, bool IsExact) {
  IRBuilderBase &B = Arguments[0].B;
  Real Magnitude = Arguments[0].abs();
  Value *IsNormal = Magnitude.isInRange(0x1p-126, 0x1p19);
  Value *IsZero = B.CreateIsNull(Magnitude.getBits());
  Value *IsInRange = B.CreateOr(IsNormal, IsZero);
  Real X = Arguments[0].replaceUnless(IsInRange, 0).widen();
  Real Shifted =
      multiplyAdd(X, 2 * std::numbers::inv_pi, X.getConstant(RoundingShift));
  Real Quadrant = Shifted + -RoundingShift;
  // The head of π/2 has 33 bits, so its multiples are exact.
  Real Reduced = multiplyAdd(Quadrant, -0x1.0b4611a626331p-34,
                             multiplyAdd(Quadrant, -0x1.921fb544p0, X));
  Real Square = -(Reduced * Reduced);
  Real Sine = Reduced * evaluateSeries(Square, 6, [](int Power) {
                return getInverseFactorial(2 * Power + 1);
              });
  Real Cosine = evaluateSeries(
      Square, 7, [](int Power) { return getInverseFactorial(2 * Power); });

  Value *Bits = Shifted.getBits();
  Bits = B.CreateAdd(Bits, ConstantInt::get(Bits->getType(), QuadrantOffset));
  Value *IsCosine = B.CreateIsNotNull(B.CreateAnd(Bits, 1));
  Real Unsigned = X.wrap(B.CreateSelect(IsCosine, Cosine.V, Sine.V));
  Value *Sign = B.CreateShl(B.CreateLShr(Bits, 1), 63);
  Real Y = X.fromBits(B.CreateXor(Unsigned.getBits(), Sign));
  // Near π/4 the library may choose the next quadrant, and so the sine.
  Value *IsSurelyCosine = B.CreateFCmpOGT(Y.abs().V, Y.getConstant(0.7072).V);
  Real Relative = Y.wrap(B.CreateSelect(
      IsSurelyCosine, Y.getConstant(1.5e-10).V, Y.getConstant(4.1e-9).V));
  Real ReductionError = Quadrant.abs() * 0x1p-51;
  Real Error = multiplyAdd(Y.abs(), Relative, ReductionError);
  Approximation Rounded = roundToFloat(Y, Error, IsInRange, IsExact);
  if (QuadrantOffset == 0) {
    Rounded.Result = B.CreateSelect(IsZero, Arguments[0].V, Rounded.Result);
    Rounded.IsUncertain = B.CreateAnd(Rounded.IsUncertain, B.CreateNot(IsZero));
  }
  return Rounded;
}

/// The rounding error of `Sum`, which is `Larger + Smaller`.
static Real computeSumError(Real Sum, Real Larger, Real Smaller) {
  return (Larger - Sum) + Smaller;
}

/// The error of a function of doubles: `LibraryError`, in units of 2^-53 of
/// `Head`, and seven roundings of the terms in `Series`.
static Real estimateDoubleError(Real Head, double LibraryError, Real Series) {
  Real SeriesError = Series.abs() * (7 * 0x1p-53);
  return multiplyAdd(Head.abs(), LibraryError * 0x1p-53, SeriesError);
}

/// The library's error is 0.511 ULP.
static Approximation emitExp(ArrayRef<Real> Arguments, bool IsExact) {
  constexpr double Ln2Tail = 0x1.abc9e3b39803fp-56;
  Value *IsInRange = Arguments[0].abs().isInRange(0, 512);
  Real X = Arguments[0].replaceUnless(IsInRange, 0);
  Real Shifted =
      multiplyAdd(X, std::numbers::log2e, X.getConstant(RoundingShift));
  Real Exponent = Shifted + -RoundingShift;
  Real Reduced = multiplyAdd(Exponent, -Ln2, X);
  // The first three terms are summed without rounding errors.
  Real Linear = Reduced + 1;
  Real Half = Reduced * 0.5;
  Real Square = Reduced * Half;
  Real Head = Linear + Square;
  Real LinearError = computeSumError(Linear, X.getConstant(1), Reduced);
  Real Errors = LinearError + multiplyAdd(Reduced, Half, Linear - Head);
  Real Cube = Square * Reduced;
  Real Series = Cube * evaluateSeries(Reduced, 13, [](int Power) {
                  return 2 * getInverseFactorial(Power + 3);
                });
  Real ReducedTail = Exponent * -Ln2Tail;
  Real Tail = Series + multiplyAdd(ReducedTail, Head + Series, Errors);
  Approximation Rounded = roundToDouble(
      Head, Tail, estimateDoubleError(Head, 0.026, Series), IsInRange, IsExact);
  Rounded.Result = scaleByPowerOfTwo(X.wrap(Rounded.Result), Shifted).V;
  return addUnderflows(Rounded, Arguments[0], 746);
}

/// The library's error is 0.520 ULP.
static Approximation emitLog(ArrayRef<Real> Arguments, bool IsExact) {
  // The head has 42 bits, so its multiples are exact.
  constexpr double Ln2Head = 0x1.62e42fefa38p-1;
  constexpr double Ln2Tail = 0x1.ef35793c7673p-45;
  Value *IsInRange = Arguments[0].isInRange(0x1p-1022, Infinity);
  auto [Mantissa, Exponent] =
      splitExponent(Arguments[0].replaceUnless(IsInRange, 1));
  // The logarithm of the mantissa is 2 atanh(Ratio / 2).
  Real Excess = Mantissa + -1;
  Real Half = Excess * 0.5;
  Real Mean = Half + 1;
  Real MeanError = computeSumError(Mean, Mean.getConstant(1), Half);
  Real Inverse = Mean.getConstant(1) / Mean;
  Real Ratio = Excess * Inverse;
  Real Negated = -Ratio;
  Real RatioTail =
      multiplyAdd(Negated, MeanError, multiplyAdd(Negated, Mean, Excess)) *
      Inverse;
  Real Square = Ratio * Ratio;
  Real Cube = Square * Ratio;
  Real Series = Cube * evaluateSeries(Square, 12, [](int Power) {
                  return std::ldexp(1.0 / (2 * Power + 3), -2 * Power - 2);
                });
  Real Whole = Exponent * Ln2Head;
  Real Head = Whole + Ratio;
  Real Errors =
      multiplyAdd(Exponent, Ln2Tail, computeSumError(Head, Whole, Ratio));
  Real Slope = multiplyAdd(Square, 0.25, Square.getConstant(1));
  Real Tail = Series + multiplyAdd(RatioTail, Slope, Errors);
  return roundToDouble(Head, Tail, estimateDoubleError(Head, 0.048, Series),
                       IsInRange, IsExact);
}

/// In the order of `MathKind`.
static constexpr std::array Emitters{
    emitExpf, emitLogf, emitPowf, emitSinf<0>, emitSinf<1>, emitExp, emitLog};

bool dependsOnLibrary(const CallInst &Call) {
  return !isSquareRoot(Call) && !Call.hasApproxFunc();
}

Approximation emitApproximation(IRBuilderBase &B, const CallInst &Call,
                                ArrayRef<Value *> Arguments) {
  SmallVector<Real, 2> Reals;
  for (Value *Argument : Arguments)
    Reals.push_back({B, Argument});
  if (!isSquareRoot(Call))
    return Emitters[std::to_underlying(findMathFunction(Call)->Kind)](
        Reals, dependsOnLibrary(Call));
  // The bits of the numbers below zero follow those of minus zero.
  Value *Bits =
      B.CreateAdd(Reals[0].getBits(),
                  ConstantInt::get(Reals[0].getBits()->getType(),
                                   APInt::getSignedMaxValue(
                                       Call.getType()->getScalarSizeInBits())));
  Value *IsBelowZero =
      B.CreateICmpULT(Bits, Reals[0].getConstant(Infinity).getBits());
  return {B.CreateUnaryIntrinsic(Intrinsic::sqrt, Arguments[0],
                                 Call.getFastMathFlags()),
          IsBelowZero};
}

Function *createLibraryTest(const CallInst &Call, Function &Caller) {
  const MathFunction &Tested = *findMathFunction(Call);
  Module &M = *Caller.getParent();
  Function *Test = createSupportFunction(
      Caller, FunctionType::get(Type::getInt1Ty(M.getContext()), false),
      "tessera.is_known_" + Tested.Name);
  Test->addFnAttr(Attribute::NoInline);
  BlockBuilder F(*Test);
  IRBuilder<> &B = F.B;
  B.SetInsertPoint(F.Entry = F.createBlock("entry"));
  F.Fallback = F.createBlock("unknown");
  IRBuilder<>(F.Fallback).CreateRet(B.getFalse());
  requireRoundingToNearest(F);

  auto *IsKnown = new GlobalVariable(M, B.getInt8Ty(), /*isConstant=*/false,
                                     GlobalValue::PrivateLinkage, B.getInt8(0),
                                     "tessera.known");
  LoadInst *Cached = B.CreateLoad(B.getInt8Ty(), IsKnown);
  Cached->setAtomic(AtomicOrdering::Monotonic);
  F.emitUnlikely(B.CreateIsNull(Cached), [&] {
    for (const MathFunction::Probe &P : Tested.Probes) {
      CallInst *Result = B.CreateCall(
          M.getOrInsertFunction(Tested.Name, Call.getFunctionType()),
          SmallVector<Value *>(Call.arg_size(),
                               ConstantFP::get(Call.getType(), P.Argument)));
      Result->addFnAttr(Attribute::NoBuiltin);
      F.emitCheck(
          B.CreateFCmpOEQ(Result, ConstantFP::get(Call.getType(), P.Expected)));
    }
    B.CreateStore(B.getInt8(1), IsKnown)->setAtomic(AtomicOrdering::Monotonic);
  });
  B.CreateRet(B.getTrue());
  return Test;
}

} // namespace tessera
