#include "polyhedral/model/AffineAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

/// A constant factor of at least this magnitude is treated as a row length.
static constexpr int64_t MinRowLength = 8;
/// Larger factors occur in hash functions, which wrap intentionally.
static constexpr int64_t MaxFactor = int64_t{1} << 26;
static constexpr unsigned MaxTerms = 64;
static constexpr unsigned MaxPieces = 6;
/// The dividend of `(i + step + n) % n` is assumed to be below this multiple of
/// `n`.
static constexpr int64_t MaxWraps = 3;

AffineAnalysis::AffineAnalysis(const Region &R, const Nest &N, Symbols &Syms)
    : R(R), N(N), Syms(Syms) {}

Value *AffineAnalysis::getInvariant(Value *V) const {
  return R.contains(V) ? N.Leaders.lookup(V) : V;
}

SymbolicExpr AffineAnalysis::combine(Polynomial Poly, bool NoWrap,
                                     const SymbolicExpr &A,
                                     const SymbolicExpr &B) {
  SymbolicExpr Result{std::move(Poly), NoWrap && A.IsExact && B.IsExact,
                      A.Predicates, A.Base};
  for (const WrapPredicate &Predicate : B.Predicates)
    if (!is_contained(Result.Predicates, Predicate))
      Result.Predicates.push_back(Predicate);
  return Result;
}

bool AffineAnalysis::cannotWrap(const Instruction &I) {
  return I.getType()->isIntegerTy(64) || I.hasNoSignedWrap();
}

std::optional<SymbolicExpr> AffineAnalysis::getExpr(Value *V) {
  if (Value *Leader = getInvariant(V))
    V = Leader;
  if (auto Found = Phis.find(V); Found != Phis.end())
    return Found->second;
  if (auto Found = Cache.find(V); Found != Cache.end())
    return Found->second;
  SaveAndRestore DepthGuard(RecursionDepth, RecursionDepth + 1);
  std::optional<SymbolicExpr> Result = analyzeValue(V);
  Cache[V] = Result;
  return Result;
}

void AffineAnalysis::definePhi(PHINode &Phi, SymbolicExpr Value) {
  Phis[&Phi] = std::move(Value);
  Cache.clear();
}

static bool isChoice(const Instruction &I) {
  return isa<SelectInst, PHINode>(I) ||
         (isa<ZExtInst>(I) && I.getOperand(0)->getType()->isIntegerTy(1));
}

std::optional<SymbolicExpr> AffineAnalysis::analyzeValue(Value *V) {
  Type *T = V->getType();
  if (T->isPointerTy() && T->getPointerAddressSpace() == 0)
    return analyzePointer(V);
  if (!T->isIntegerTy() || T->getIntegerBitWidth() > 64)
    return std::nullopt;
  if (auto *Number = dyn_cast<ConstantInt>(V)) {
    if (!Number->getValue().abs().ult(MaxParameterMagnitude))
      return std::nullopt;
    return SymbolicExpr{Number->getSExtValue()};
  }

  auto *I = dyn_cast<Instruction>(V);
  bool MayRecurse = I && RecursionDepth < MaxExpressionDepth;
  if (std::optional<SymbolicExpr> Result =
          MayRecurse ? analyzeArithmetic(*I) : std::nullopt;
      Result && Result->Poly.terms().size() <= MaxTerms)
    return Result;
  if (!getInvariant(V))
    return !MayRecurse    ? std::nullopt
           : isChoice(*I) ? analyzeChoice(*I)
                          : analyzePiecewise(*I);
  Polynomial Symbol = Syms.getParameter(V);
  return SymbolicExpr{Symbol,
                      !N.Parameters[Symbol.terms().begin()->first[0]].Unsigned};
}

std::optional<SymbolicExpr> AffineAnalysis::getExactExpr(Value *V,
                                                         bool Signed) {
  unsigned Bits = V->getType()->getScalarSizeInBits();
  if (auto *Number = dyn_cast<ConstantInt>(V); Number && !Signed && Bits <= 32)
    return SymbolicExpr{static_cast<int64_t>(Number->getZExtValue())};
  std::optional<SymbolicExpr> Result = getExpr(V);
  if (!Result || (Bits > 32 && Bits < 64))
    return std::nullopt;
  if (Bits == 64)
    Result->Predicates.push_back(
        {Result->Poly, Signed ? -MaxExactValue : 0, MaxExactValue});
  else if (Signed && !Result->IsExact)
    Result->Predicates.push_back({Result->Poly, minIntN(Bits), maxIntN(Bits)});
  else if (!Signed && Result->IsExact)
    Result->Predicates.push_back({Result->Poly, 0, std::nullopt});
  else if (!Signed)
    Result->Predicates.push_back({Result->Poly, 0, maxUIntN(Bits)});
  Result->IsExact = true;
  return Result;
}

std::optional<Polynomial> AffineAnalysis::multiply(Polynomial A, Polynomial B) {
  if (Symbols::varies(B) || A.asConstant())
    std::swap(A, B);
  if (Symbols::varies(B) && !A.asConstant())
    return std::nullopt;
  if (std::optional<int64_t> Factor = B.asConstant()) {
    if (std::abs(*Factor) > MaxFactor)
      return std::nullopt;
    if (std::abs(*Factor) >= MinRowLength && !A.asConstant())
      B = Syms.getNamedSymbol(std::abs(*Factor)) * (*Factor < 0 ? -1 : 1);
  } else if (!A.asConstant()) {
    // Either may be the length of a row, as in `(h + 2) * (w + 2)`.
    for (Polynomial *Factor : {&A, &B})
      if (Factor->terms().size() > 1 && !Symbols::varies(*Factor))
        *Factor = Syms.getNamedSymbol(*Factor);
  }
  Polynomial Product = A * B;
  Polynomial Folded = Syms.foldConstants(Product);
  if (any_of(make_second_range(Folded.terms()), [](int64_t Coefficient) {
        return std::abs(Coefficient) > (int64_t{1} << 34);
      }))
    return std::nullopt;
  return Product;
}

std::optional<SymbolicExpr> AffineAnalysis::analyzeArithmetic(Instruction &I) {
  unsigned Opcode = I.getOpcode();
  if (isa<SExtInst, ZExtInst>(I)) {
    Value *Narrow = I.getOperand(0);
    // A narrow invariant is a better parameter after its extension.
    if (Narrow->getType()->isIntegerTy(1) ||
        (getInvariant(&I) && Narrow->getType()->getScalarSizeInBits() < 32))
      return std::nullopt;
    return getExactExpr(Narrow, isa<SExtInst>(I));
  }
  if (isa<TruncInst>(I) && !getInvariant(&I)) {
    std::optional<SymbolicExpr> Wide = getExpr(I.getOperand(0));
    if (Wide)
      Wide->IsExact = false;
    return Wide;
  }
  // `std::span` interprets a count of -1 as all remaining elements.
  if (Value *Count = nullptr;
      I.getType()->isIntegerTy(64) &&
      match(&I, m_Select(m_SpecificICmp(CmpInst::ICMP_EQ, m_Value(Count),
                                        m_AllOnes()),
                         m_Sub(m_Value(), m_Value()), m_Deferred(Count))))
    return getExactExpr(Count, /*Signed=*/false);
  // `~x` is `-1 - x`, and `x ^ 1` is `1 - x` for a single bit.
  if (Value *X = nullptr;
      !getInvariant(&I) && !I.getType()->isIntegerTy(1) &&
      (match(&I, m_Not(m_Value(X))) ||
       match(&I, m_Xor(m_CombineAnd(m_Value(X), m_And(m_Value(), m_One())),
                       m_One())))) {
    std::optional<SymbolicExpr> Flipped = getExpr(X);
    if (Flipped)
      Flipped->Poly =
          Polynomial(match(&I, m_Not(m_Value())) ? -1 : 1) - Flipped->Poly;
    return Flipped;
  }
  if (std::optional<SymbolicExpr> Count = analyzePointerDifference(I))
    return Count;
  if (!is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul,
                     Instruction::Shl},
                    Opcode) ||
      isa<PtrToIntInst>(I.getOperand(0)))
    return std::nullopt;

  std::optional<SymbolicExpr> A = getExpr(I.getOperand(0));
  std::optional<SymbolicExpr> B = getExpr(I.getOperand(1));
  if (!A || !B)
    return std::nullopt;
  std::optional<Polynomial> Number;
  if (Opcode == Instruction::Add)
    Number = A->Poly + B->Poly;
  else if (Opcode == Instruction::Sub)
    Number = A->Poly - B->Poly;
  else if (Opcode == Instruction::Mul)
    Number = multiply(A->Poly, B->Poly);
  else if (std::optional<int64_t> Shift = B->Poly.asConstant();
           Shift && *Shift >= 0 && *Shift < 31)
    Number = multiply(A->Poly, int64_t{1} << *Shift);
  if (!Number)
    return std::nullopt;
  return combine(*Number, cannotWrap(I), *A, *B);
}

/// Whether `I` is an induction variable plus an offset, modulo the bound of its
/// loop, as on a periodic grid.
bool AffineAnalysis::isPeriodicIndex(Instruction &I) {
  if (!match(&I, m_IRem(m_Value(), m_Value())) ||
      !getInvariant(I.getOperand(1)))
    return false;
  std::optional<SymbolicExpr> Dividend = getExpr(I.getOperand(0));
  std::optional<SymbolicExpr> Modulus = getExpr(I.getOperand(1));
  for (const llvm::Loop *L = R.getLoopInfo().getLoopFor(I.getParent());
       Dividend && Modulus && L && R.contains(L->getHeader()->getTerminator());
       L = L->getParentLoop()) {
    auto *Test = dyn_cast<ICmpInst>(
        cast<BranchInst>(L->getHeader()->getTerminator())->getCondition());
    Polynomial Counter = Symbols::getLoopVariable(
        L->getLoopDepth() - R.getLoops().front()->getLoopDepth());
    if (Test && getInvariant(Test->getOperand(1)) &&
        Dividend->Poly.getCoefficient(Counter.getLeadingTerm().first) == 1)
      if (std::optional<SymbolicExpr> Bound = getExpr(Test->getOperand(1));
          Bound && Bound->Poly == Modulus->Poly)
        return Modulus->Poly.asConstant().value_or(MinRowLength) >=
               MinRowLength;
  }
  return false;
}

unsigned AffineAnalysis::countEnclosingLoops(const Instruction &I) const {
  return R.getLoopInfo().getLoopDepth(I.getParent()) + 1 -
         R.getLoops().front()->getLoopDepth();
}

std::optional<Polynomial>
AffineAnalysis::getPiecewiseSymbol(isl::pw_aff Function) {
  Function = Function.coalesce();
  if (isl_pw_aff_n_piece(Function.get()) > static_cast<int>(MaxPieces) ||
      !isTractable(Function.as_map().wrap()))
    return std::nullopt;
  // After its loop, an instruction of the header has fewer loop variables.
  while (getInputDimCount(Function) &&
         !involvesDims(Function, getInputDimCount(Function) - 1))
    Function = isl::manage(isl_pw_aff_drop_dims(
        Function.copy(), isl_dim_in, getInputDimCount(Function) - 1, 1));
  return Syms.getPiecewiseSymbol(Function);
}

std::optional<SymbolicExpr> AffineAnalysis::analyzePiecewise(Instruction &I) {
  SymbolicExpr Result;
  unsigned Dims = countEnclosingLoops(I);
  auto GetOperandAff = [&](Value *V,
                           bool Signed) -> std::optional<isl::pw_aff> {
    std::optional<SymbolicExpr> Part = getExactExpr(V, Signed);
    if (!Part)
      return std::nullopt;
    append_range(Result.Predicates, Part->Predicates);
    return Syms.toIsl(Part->Poly, Dims);
  };
  auto BuildSelect = [&](Value *Test, const std::optional<isl::pw_aff> &Then,
                         const std::optional<isl::pw_aff> &Else)
      -> std::optional<isl::pw_aff> {
    std::optional<AffineCondition> If =
        Then && Else ? getCondition(Test, Dims) : std::nullopt;
    if (!If)
      return std::nullopt;
    append_range(Result.Predicates, If->Predicates);
    return Then->intersect_domain(If->TrueSet)
        .union_add(Else->subtract_domain(If->TrueSet));
  };

  std::optional<isl::pw_aff> Function;
  Value *X = nullptr;
  const APInt *ConstantOperand = nullptr;
  unsigned Opcode = I.getOpcode();
  bool Signed = is_contained(
      {Instruction::SDiv, Instruction::SRem, Instruction::AShr}, Opcode);
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    std::optional<isl::pw_aff> Then =
        GetOperandAff(Select->getTrueValue(), true);
    Function = BuildSelect(Select->getCondition(), Then,
                           GetOperandAff(Select->getFalseValue(), true));
  } else if (match(&I, m_ZExt(m_Value(X))) && X->getType()->isIntegerTy(1)) {
    Function = BuildSelect(X, Syms.toIsl(1, Dims), Syms.toIsl(0, Dims));
  } else if (auto *MinMax = dyn_cast<MinMaxIntrinsic>(&I)) {
    Result.IsExact = MinMax->isSigned();
    std::optional<isl::pw_aff> A =
        GetOperandAff(MinMax->getLHS(), MinMax->isSigned());
    std::optional<isl::pw_aff> B =
        GetOperandAff(MinMax->getRHS(), MinMax->isSigned());
    if (A && B)
      Function = MinMax->isMin() ? A->min(*B) : A->max(*B);
  } else if (isPeriodicIndex(I)) {
    std::optional<isl::pw_aff> Dividend =
        GetOperandAff(I.getOperand(0), Signed);
    std::optional<isl::pw_aff> Modulus = GetOperandAff(I.getOperand(1), Signed);
    if (!Dividend || !Modulus)
      return std::nullopt;
    Polynomial Number = getExactExpr(I.getOperand(0), Signed)->Poly;
    Polynomial DividendLimit =
        getExactExpr(I.getOperand(1), Signed)->Poly * MaxWraps;
    Result.Predicates.push_back({Number, 0, std::nullopt});
    Result.Predicates.push_back({DividendLimit - Number - 1, 0, std::nullopt});
    Result.IsExact = Signed;
    Function = Dividend;
    for (int64_t Wraps = 1; Wraps < MaxWraps; ++Wraps) {
      isl::set Wrapped = Dividend->ge_set(Modulus->scale(Wraps));
      Function = Function->subtract_domain(Wrapped).union_add(
          Dividend->sub(Modulus->scale(Wraps)).intersect_domain(Wrapped));
    }
  } else if (match(&I, m_BinOp(m_Value(X), m_APInt(ConstantOperand))) &&
             ConstantOperand->isStrictlyPositive() &&
             ConstantOperand->ult(MaxFactor)) {
    int64_t Number = ConstantOperand->getSExtValue();
    bool IsShift = I.isShift() && Opcode != Instruction::Shl && Number < 26;
    bool IsMask = Opcode == Instruction::And && ConstantOperand->isMask();
    std::optional<isl::pw_aff> A = IsShift || IsMask || I.isIntDivRem()
                                       ? GetOperandAff(X, Signed || IsMask)
                                       : std::nullopt;
    Result.IsExact = Number > 1 || IsShift || Signed;
    if (!A)
      return std::nullopt;
    if (IsShift)
      Function = A->scale_down(int64_t{1} << Number).floor();
    else if (IsMask)
      Function = A->mod(Number + 1);
    else if (Opcode == Instruction::UDiv)
      Function = A->scale_down(Number).floor();
    else if (Opcode == Instruction::URem)
      Function = A->mod(Number);
    else if (Opcode == Instruction::SDiv)
      Function = A->tdiv_q(*Syms.toIsl(Number, Dims));
    else
      Function = A->tdiv_r(*Syms.toIsl(Number, Dims));
  }
  std::optional<Polynomial> Symbol =
      Function ? getPiecewiseSymbol(*Function) : std::nullopt;
  if (!Symbol)
    return std::nullopt;
  Result.Poly = *Symbol;
  return Result;
}

std::optional<SymbolicExpr>
AffineAnalysis::getDifference(const ICmpInst &Compare) {
  Value *Left = Compare.getOperand(0);
  Value *Right = Compare.getOperand(1);
  bool IgnoresSign = Compare.isEquality() || Left->getType()->isPointerTy();
  std::optional<SymbolicExpr> A =
      IgnoresSign ? getExpr(Left) : getExactExpr(Left, Compare.isSigned());
  std::optional<SymbolicExpr> B =
      IgnoresSign ? getExpr(Right) : getExactExpr(Right, Compare.isSigned());
  if (!A || !B)
    return std::nullopt;
  SymbolicExpr Result = combine(A->Poly - B->Poly, true, *A, *B);
  if (A->Base != B->Base) {
    if (!getInvariant(A->Base) || !getInvariant(B->Base))
      return std::nullopt;
    Result.Poly =
        Result.Poly + Syms.getOpaqueSymbol(Syms.getParameter(A->Base) -
                                           Syms.getParameter(B->Base));
  }
  if (unsigned Bits = Left->getType()->getScalarSizeInBits();
      !Result.IsExact && Bits && Bits < 64) {
    auto MaxMagnitude = static_cast<int64_t>(maxUIntN(std::min(Bits, 32U)));
    Result.Predicates.push_back({Result.Poly, -MaxMagnitude, MaxMagnitude});
  } else if (IgnoresSign && Bits == 64) {
    Result.Predicates.push_back({Result.Poly, -MaxExactValue, MaxExactValue});
  }
  return Result;
}

std::optional<AffineCondition> AffineAnalysis::getCondition(Value *V,
                                                            unsigned Dims) {
  SaveAndRestore DepthGuard(RecursionDepth,
                            RecursionDepth + MaxExpressionDepth / 8);
  if (RecursionDepth > MaxExpressionDepth || !V->getType()->isIntegerTy(1))
    return std::nullopt;
  Value *X = nullptr;
  Value *Y = nullptr;
  if (match(V, m_Not(m_Value(X)))) {
    std::optional<AffineCondition> Result = getCondition(X, Dims);
    if (Result)
      Result->TrueSet = Result->TrueSet.complement();
    return Result;
  }
  bool IsAnd = match(V, m_LogicalAnd(m_Value(X), m_Value(Y)));
  if (IsAnd || match(V, m_LogicalOr(m_Value(X), m_Value(Y)))) {
    std::optional<AffineCondition> A = getCondition(X, Dims);
    std::optional<AffineCondition> B = A ? getCondition(Y, Dims) : std::nullopt;
    if (!B)
      return std::nullopt;
    A->TrueSet = (IsAnd ? A->TrueSet.intersect(B->TrueSet)
                        : A->TrueSet.unite(B->TrueSet))
                     .coalesce();
    append_range(A->Predicates, B->Predicates);
    return A->TrueSet.n_basic_set() <= MaxPieces && isTractable(A->TrueSet)
               ? A
               : std::nullopt;
  }

  auto *Compare = dyn_cast<ICmpInst>(V);
  std::optional<SymbolicExpr> Difference =
      Compare ? getDifference(*Compare) : std::nullopt;
  std::optional<isl::pw_aff> Left =
      Difference ? Syms.toIsl(Difference->Poly, Dims) : std::nullopt;
  isl::pw_aff Zero = *Syms.toIsl(0, Dims);
  if (!Left || (getInvariant(V) && Difference->Base)) {
    std::optional<SymbolicExpr> Flag =
        getInvariant(V) ? getExpr(V) : std::nullopt;
    if (!Flag)
      return std::nullopt;
    isl::pw_aff Bit = *Syms.toIsl(Flag->Poly, Dims);
    return AffineCondition{Flag->IsExact ? Bit.lt_set(Zero) : Bit.gt_set(Zero),
                           {}};
  }
  if (!isTractable(Left->as_map().wrap()))
    return std::nullopt;
  CmpInst::Predicate Relation = Compare->getPredicate();
  isl::set True = Relation == CmpInst::ICMP_EQ   ? Left->eq_set(Zero)
                  : Relation == CmpInst::ICMP_NE ? Left->ne_set(Zero)
                  : ICmpInst::isLT(Relation)     ? Left->lt_set(Zero)
                  : ICmpInst::isLE(Relation)     ? Left->le_set(Zero)
                  : ICmpInst::isGT(Relation)     ? Left->gt_set(Zero)
                                                 : Left->ge_set(Zero);
  return AffineCondition{True.coalesce(), Difference->Predicates};
}

} // namespace tessera
