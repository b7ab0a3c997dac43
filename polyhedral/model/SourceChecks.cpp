#include "polyhedral/model/SourceChecks.h"
#include "polyhedral/model/IfConverter.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {
namespace {

/// Finds sufficient conditions, so a kernel may be declined needlessly.
class ConditionAssumer {
public:
  ConditionAssumer(const isl::set &Domain, ModelContext &C)
      : Domain(Domain), C(C) {}
  bool assume(Value *Condition, bool Expected);

private:
  std::optional<SymbolicExpr> getAddress(Value *V);
  std::optional<SymbolicExpr> getDifference(const ICmpInst &Compare);
  bool assumeRange(SymbolicExpr Number, int64_t Low, int64_t High);
  bool assumeComparison(const ICmpInst &Compare, bool Expected);
  bool assumeAligned(Value *Pointer, int64_t Mask);
  bool assumeNoOverflow(const WithOverflowInst &Checked);
  bool assumeNoAddressWrap(const SelectInst &Select);
  bool assumeAffine(Value *Condition, bool Expected);

  const isl::set &Domain;
  ModelContext &C;
  /// Conditions may share their operands, so a walk could be exponential.
  unsigned Budget = 64;
};

} // namespace

/// The value of a pointer, or of the integer that sanitizers compute from one.
std::optional<SymbolicExpr> ConditionAssumer::getAddress(Value *V) {
  Value *Pointer = V;
  Value *Added = nullptr;
  if (!match(V, m_Add(m_PtrToInt(m_Value(Pointer)), m_Value(Added))))
    match(V, m_PtrToInt(m_Value(Pointer)));
  if (!Pointer->getType()->isPointerTy() ||
      (V != Pointer && !V->getType()->isIntegerTy(64)))
    return std::nullopt;
  std::optional<SymbolicExpr> Address = C.Affine.getExpr(Pointer);
  std::optional<SymbolicExpr> Offset =
      Added ? C.Affine.getExpr(Added) : SymbolicExpr{};
  if (!Address || !Offset || !C.Affine.getInvariant(Address->Base))
    return std::nullopt;
  Address->Poly = Address->Poly + Offset->Poly;
  if (!isa<ConstantPointerNull>(Address->Base))
    Address->Poly = Address->Poly + C.Syms.getParameter(Address->Base);
  append_range(Address->Predicates, Offset->Predicates);
  Address->Predicates.push_back({Address->Poly, 0, MaxExactValue});
  return Address;
}

/// Has a `Base` if it involves a pointer.
std::optional<SymbolicExpr>
ConditionAssumer::getDifference(const ICmpInst &Compare) {
  Value *Left = Compare.getOperand(0);
  Value *Right = Compare.getOperand(1);
  if (Value *Pointer = nullptr;
      match(Left, m_Intrinsic<Intrinsic::objectsize>(m_Value(Pointer), m_Zero(),
                                                     m_Value(), m_Zero()))) {
    std::optional<SymbolicExpr> Size = C.Affine.getExpr(Pointer);
    auto *Bytes = dyn_cast<ConstantInt>(Right);
    if (!Size || !C.Affine.getInvariant(Size->Base) || !Bytes ||
        !Bytes->getValue().ult(MaxParameterMagnitude) ||
        Compare.getPredicate() != CmpInst::ICMP_UGE)
      return std::nullopt;
    Size->Poly = C.Syms.getPointerProperty(Size->Base, Parameter::ObjectSize) -
                 Size->Poly - Bytes->getSExtValue();
    return Size;
  }
  std::optional<SymbolicExpr> From = getAddress(Left);
  if (!From)
    return C.Affine.getDifference(Compare);
  std::optional<SymbolicExpr> To =
      match(Right, m_Zero()) ? SymbolicExpr{} : getAddress(Right);
  if (!To)
    return std::nullopt;
  From->Poly = From->Poly - To->Poly;
  append_range(From->Predicates, To->Predicates);
  return From;
}

bool ConditionAssumer::assumeRange(SymbolicExpr Number, int64_t Low,
                                   int64_t High) {
  Number.Predicates.push_back({Number.Poly, Low, High});
  if (!Number.Base)
    return C.Assumed.assume(Number.Predicates, Domain);
  for (const WrapPredicate &Predicate : Number.Predicates)
    C.Assumed.assumeOverBox(Predicate, Domain);
  return true;
}

bool ConditionAssumer::assumeAligned(Value *Pointer, int64_t Mask) {
  std::optional<SymbolicExpr> Address = C.Affine.getExpr(Pointer);
  if (!Address || !C.Affine.getInvariant(Address->Base) ||
      !C.Syms.foldConstants(Address->Poly).divideExactly(Mask + 1))
    return false;
  Address->Poly =
      C.Syms.getPointerProperty(Address->Base, Parameter::LowBits, Mask);
  return assumeRange(*Address, 0, 0);
}

bool ConditionAssumer::assumeComparison(const ICmpInst &Compare,
                                        bool Expected) {
  CmpInst::Predicate Relation =
      Expected ? Compare.getPredicate() : Compare.getInversePredicate();
  Value *Left = Compare.getOperand(0);
  Value *Right = Compare.getOperand(1);
  if (Relation == CmpInst::ICMP_EQ && Left->getType()->isIntegerTy(1))
    return assume(Left, true) && assume(Right, true);
  Value *Pointer = nullptr;
  if (const APInt *Mask = nullptr;
      Relation == CmpInst::ICMP_EQ && match(Right, m_Zero()) &&
      match(Left, m_And(m_PtrToInt(m_Value(Pointer)), m_LowBitMask(Mask))) &&
      Mask->ult(MaxParameterMagnitude))
    return assumeAligned(Pointer, Mask->getSExtValue());

  std::optional<SymbolicExpr> Difference = getDifference(Compare);
  if (!Difference)
    return false;
  constexpr int64_t Max = 2 * MaxExactValue;
  if (Relation == CmpInst::ICMP_NE)
    return Difference->Base && match(Right, m_Zero()) &&
           assumeRange(*Difference, 1, Max);
  int64_t Margin = CmpInst::isStrictPredicate(Relation);
  return Relation == CmpInst::ICMP_EQ ? assumeRange(*Difference, 0, 0)
         : ICmpInst::isLT(Relation) || ICmpInst::isLE(Relation)
             ? assumeRange(*Difference, -Max, -Margin)
             : assumeRange(*Difference, Margin, Max);
}

bool ConditionAssumer::assumeNoOverflow(const WithOverflowInst &Checked) {
  unsigned Bits = Checked.getLHS()->getType()->getScalarSizeInBits();
  std::optional<SymbolicExpr> Left =
      C.Affine.getExactExpr(Checked.getLHS(), Checked.isSigned());
  std::optional<SymbolicExpr> Right =
      C.Affine.getExactExpr(Checked.getRHS(), Checked.isSigned());
  if (!Left || !Right)
    return false;
  append_range(Left->Predicates, Right->Predicates);
  if (Checked.getBinaryOp() != Instruction::Mul)
    Left->Poly =
        Left->Poly +
        Right->Poly * (Checked.getBinaryOp() == Instruction::Add ? 1 : -1);
  else if (!Symbols::varies(Left->Poly) || !Symbols::varies(Right->Poly))
    Left->Poly = Left->Poly * Right->Poly;
  else
    return false;
  // Products of parameters are evaluated modulo 2^64.
  if (Checked.getBinaryOp() == Instruction::Mul && Bits > 32 &&
      !isa<Constant>(Checked.getLHS()) && !isa<Constant>(Checked.getRHS()))
    for (Value *Factor : Checked.args())
      Left->Predicates.push_back(
          {C.Affine.getExpr(Factor)->Poly, INT32_MIN, INT32_MAX});
  if (Bits > 32)
    return assumeRange(*Left, Checked.isSigned() ? -MaxExactValue : 0,
                       MaxExactValue);
  return Checked.isSigned()
             ? assumeRange(*Left, minIntN(Bits), maxIntN(Bits))
             : assumeRange(*Left, 0, static_cast<int64_t>(maxUIntN(Bits)));
}

/// `offset >= 0 ? base + offset >= base : base + offset < base` holds wherever
/// that arithmetic is exact.
bool ConditionAssumer::assumeNoAddressWrap(const SelectInst &Select) {
  Value *Offset = nullptr;
  Value *Base = nullptr;
  Value *Sum = nullptr;
  if (!match(&Select,
             m_Select(
                 m_SpecificICmp(CmpInst::ICMP_SGE, m_Value(Offset), m_Zero()),
                 m_SpecificICmp(CmpInst::ICMP_UGE, m_Value(Sum), m_Value(Base)),
                 m_SpecificICmp(CmpInst::ICMP_ULT, m_Deferred(Sum),
                                m_Deferred(Base)))) ||
      !match(Sum, m_Add(m_Specific(Base), m_Specific(Offset))))
    return false;
  return all_of(std::array{Base, Sum}, [&](Value *V) {
    std::optional<SymbolicExpr> Address = getAddress(V);
    return Address && assumeRange(*Address, 0, MaxExactValue);
  });
}

bool ConditionAssumer::assumeAffine(Value *Condition, bool Expected) {
  std::optional<AffineCondition> Test =
      C.Affine.getCondition(Condition, Domain.tuple_dim());
  return Test && C.Assumed.assume(Test->Predicates, Domain) &&
         C.Assumed.exclude(
             Expected ? Test->TrueSet.complement() : Test->TrueSet, Domain);
}

bool ConditionAssumer::assume(Value *Condition, bool Expected) {
  if (!Budget)
    return false;
  --Budget;
  Value *X = nullptr;
  Value *Y = nullptr;
  if (match(Condition, m_Not(m_Value(X))))
    return assume(X, !Expected);
  bool IsAnd = match(Condition, m_LogicalAnd(m_Value(X), m_Value(Y)));
  if (IsAnd || match(Condition, m_LogicalOr(m_Value(X), m_Value(Y))))
    return IsAnd == Expected ? assume(X, Expected) && assume(Y, Expected)
                             : assumeAffine(Condition, Expected) ||
                                   assume(X, Expected) || assume(Y, Expected);
  if (WithOverflowInst *Checked = nullptr;
      !Expected &&
      match(Condition, m_ExtractValue<1>(m_WithOverflowInst(Checked))) &&
      assumeNoOverflow(*Checked))
    return true;
  if (auto *Select = dyn_cast<SelectInst>(Condition);
      Select && Expected && assumeNoAddressWrap(*Select))
    return true;
  auto *Compare = dyn_cast<ICmpInst>(Condition);
  return (Compare && assumeComparison(*Compare, Expected)) ||
         assumeAffine(Condition, Expected);
}

/// Returns false if no test of the parameters shows that `Check` passes
/// throughout `Domain`.
bool IfConverter::assumeCheck(CallInst &Check, const isl::set &Domain) {
  T.HasChecks = N.PreventsLoopVectorizer = true;
  size_t EarlierCount = N.NoWrapAssumptions.size();
  bool IsAssumed =
      ConditionAssumer(Domain, C).assume(Check.getArgOperand(0), true);
  if (N.NoWrapAssumptions.size() > EarlierCount)
    CheckAssumptionCount = N.NoWrapAssumptions.size();
  return IsAssumed;
}

void IfConverter::convertCheck(CallInst &Check) {
  if (assumeCheck(Check, Current.Domain))
    return;
  if (N.ConservativeMemoryReason)
    throwRejection(*N.ConservativeMemoryReason);
  HasDataChecks = true;
  OpId Condition = getOperation(Check.getArgOperand(0));
  // An affine operand of the comparison becomes one operation, whose extreme
  // value the inspector can take.
  if (auto *Compare = dyn_cast<ICmpInst>(Check.getArgOperand(0));
      Compare && Compare->isRelational() && !C.Affine.getInvariant(Compare) &&
      Compare->getOperand(0)->getType()->isIntegerTy()) {
    Operation Copy = T.Ops[Condition];
    for (auto [Side, Operand] : zip(Compare->operands(), Copy.Operands)) {
      std::optional<SymbolicExpr> Index =
          C.Affine.getExactExpr(Side, Compare->isSigned());
      std::optional<isl::pw_aff> Function =
          Index ? C.Syms.toIsl(Index->Poly, Loops.size()) : std::nullopt;
      if (Function && C.Assumed.assume(Index->Predicates, Current.Domain)) {
        Operand = addOperation({.Kind = Operation::Affine,
                                .Type = Side->getType(),
                                .Function = Function});
        T.ComparedIndices[Compare] = Side.getOperandNo();
        Condition = addOperation(Copy);
      }
    }
  }
  addGuarded({.Kind = Operation::Check,
              .Type = Bool,
              .Operands = {Condition},
              .Location = Check.getDebugLoc()});
}

/// The operand of the comparison in the check `S` that is an exact affine
/// function, and whether its maximum is the first value to fail.
static std::optional<std::pair<OpId, bool>>
findComparedIndex(const Statement &S, const PredicatedBody &T) {
  const Operation &Compare = S.Ops[S.getEffect().Operands[0]];
  auto Side = T.ComparedIndices.find(Compare.Source);
  if (Side == T.ComparedIndices.end() ||
      S.Ops[Compare.Operands[Side->second]].Kind != Operation::Affine)
    return std::nullopt;
  CmpInst::Predicate Relation = cast<ICmpInst>(Compare.Source)->getPredicate();
  bool IsLess = ICmpInst::isLT(Relation) || ICmpInst::isLE(Relation);
  return std::pair(Compare.Operands[Side->second],
                   IsLess == (Side->second == 0));
}

/// Restricts the check `S` to the first iteration that reads each datum, where
/// it tests the extreme of all indices that are compared with that datum.
static void removeRepeatedChecks(Statement &S, const PredicatedBody &T) {
  if (any_of(S.Ops, [](const Operation &Op) { return Op.Domain.has_value(); }))
    return;
  std::optional<std::pair<OpId, bool>> Index = findComparedIndex(S, T);
  std::optional<isl::pw_aff> Function;
  if (Index)
    std::swap(Function, S.Ops[Index->first].Function);
  std::vector<isl::pw_aff> Varying;
  for (unsigned Dim = 0; Dim < S.getDepth(); ++Dim)
    if (S.varies(S.Ops.size() - 1, Dim))
      Varying.emplace_back(makeVariable(S.Domain.space(), Dim));
  isl::map Data = makeGraph(S.Domain, Varying);
  if (Index) {
    isl::map Indices = Data.reverse().apply_range(Function->as_map());
    S.Ops[Index->first].Function =
        Data.apply_range(Index->second ? Indices.lexmax() : Indices.lexmin())
            .as_pw_multi_aff()
            .at(0);
  }
  S.Domain = Data.reverse().lexmin().range().coalesce();
}

void extractCheckInspector(Nest &N, const PredicatedBody &T) {
  if (none_of(T.Ops,
              [](const Operation &Op) { return Op.Kind == Operation::Check; }))
    return;
  N.CheckInspector = N.Root;
  for (Body *Tree : {&N.Root, &N.CheckInspector}) {
    for (const StatementPath &P : collectStatements(*Tree))
      if ((P.Stmt->getEffect().Kind == Operation::Check) == (Tree == &N.Root))
        P.Stmt->Domain = isl::set::empty(P.Stmt->Domain.space());
    removeEmptyNodes(*Tree);
  }
  for (const StatementPath &P : collectStatements(N.CheckInspector))
    removeRepeatedChecks(*P.Stmt, T);
  for (const LoopCursor &Cursor : collectLoops(N.CheckInspector))
    Cursor.getLoop().Metadata = nullptr;
}

} // namespace tessera
