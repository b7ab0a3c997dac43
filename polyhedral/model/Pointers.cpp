// Analyzes a pointer as a base and a polynomial offset.
#include "polyhedral/model/AffineAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

std::optional<SymbolicExpr> AffineAnalysis::getOffset(GEPOperator &GEP) {
  const DataLayout &Layout = R.getFunction().getDataLayout();
  SymbolicExpr Sum;
  for (auto It = gep_type_begin(GEP); It != gep_type_end(GEP); ++It) {
    if (StructType *Struct = It.getStructTypeOrNull()) {
      Sum.Poly.addTerm(
          {},
          static_cast<int64_t>(Layout.getStructLayout(Struct)->getElementOffset(
              cast<ConstantInt>(It.getOperand())->getZExtValue())));
      continue;
    }
    // Addresses are modular, as 64-bit indices are.
    std::optional<SymbolicExpr> Index =
        It.getOperand()->getType()->isIntegerTy(64)
            ? getExpr(It.getOperand())
            : getExactExpr(It.getOperand(), true);
    TypeSize Size = It.getSequentialElementStride(Layout);
    if (!Index || Size.isScalable())
      return std::nullopt;
    Polynomial Stride = static_cast<int64_t>(Size.getFixedValue());
    // std::array is a struct around an array.
    Type *Row = It.getIndexedType();
    while (Row->isStructTy() && Row->getStructNumElements() == 1)
      Row = Row->getStructElementType(0);
    if (Row->isArrayTy()) {
      Stride = Syms.getNamedSymbol(Stride);
      RowSizes.insert(Stride.terms().begin()->first[0]);
    }
    Sum = combine(Sum.Poly + Index->Poly * Stride, true, Sum, *Index);
  }
  return Sum;
}

/// Whether the invariant address `GEP` is better treated as the base of a
/// separate array than as an offset into the array of its pointer operand.
bool AffineAnalysis::isArrayBase(GEPOperator &GEP) const {
  Value *From = GEP.getPointerOperand();
  auto *Global = dyn_cast<GlobalVariable>(From);
  if (Global && isa<Constant>(GEP))
    return Global->getValueType()->isStructTy();
  if (GEP.getSourceElementType()->isStructTy() && GEP.getNumIndices() > 1)
    return !isa<GEPOperator>(From) ||
           cast<GEPOperator>(From)->getNumIndices() > 1;
  if (R.contains(&GEP))
    return false;
  Value *Root = getUnderlyingObject(From);
  return !Root->hasUseList() ||
         none_of(Root->users(), [&](User *U) { return R.contains(U); });
}

std::optional<SymbolicExpr> AffineAnalysis::analyzePointer(Value *V) {
  auto *GEP = dyn_cast<GEPOperator>(V);
  if (GEP && RecursionDepth < MaxExpressionDepth &&
      !(getInvariant(V) && isArrayBase(*GEP))) {
    std::optional<SymbolicExpr> From = getExpr(GEP->getPointerOperand());
    std::optional<SymbolicExpr> Offset = getOffset(*GEP);
    if (From && Offset)
      return combine(From->Poly + Offset->Poly, true, *From, *Offset);
  }
  if (getInvariant(V) || isa<LoadInst>(V))
    return SymbolicExpr{.Base = V};
  if (isa<SelectInst, PHINode>(V) && RecursionDepth < MaxExpressionDepth)
    return analyzeChoice(*cast<Instruction>(V));
  return std::nullopt;
}

/// Adds the signed value of `Index` times `Scale`.
void AffineAnalysis::addIndirectTerm(IndirectAddress &Address, Value *Index,
                                     const Polynomial &Scale, unsigned Budget) {
  auto GetSigned = [&](Value *V) {
    return V->getType()->isIntegerTy(64) ? getExpr(V) : getExactExpr(V, true);
  };
  SymbolicExpr &Offset = Address.Offset;
  std::optional<SymbolicExpr> Affine = GetSigned(Index);
  if (std::optional<Polynomial> Scaled =
          Affine ? multiply(Affine->Poly, Scale) : std::nullopt) {
    Offset = combine(Offset.Poly + *Scaled, true, Offset, *Affine);
    return;
  }
  auto *I = Budget ? dyn_cast<Instruction>(Index) : nullptr;
  if (isa_and_nonnull<SExtInst>(I))
    return addIndirectTerm(Address, I->getOperand(0), Scale, Budget - 1);
  unsigned Opcode = I ? I->getOpcode() : 0;
  if ((Opcode == Instruction::Add || Opcode == Instruction::Sub) &&
      cannotWrap(*I)) {
    addIndirectTerm(Address, I->getOperand(0), Scale, Budget - 1);
    addIndirectTerm(Address, I->getOperand(1),
                    Opcode == Instruction::Add ? Scale : Scale * -1,
                    Budget - 1);
    return;
  }
  if (Opcode == Instruction::Mul && cannotWrap(*I)) {
    unsigned Fixed = getInvariant(I->getOperand(0)) ? 0 : 1;
    std::optional<SymbolicExpr> Factor = getInvariant(I->getOperand(Fixed))
                                             ? GetSigned(I->getOperand(Fixed))
                                             : std::nullopt;
    if (std::optional<Polynomial> Scaled =
            Factor ? multiply(Factor->Poly, Scale) : std::nullopt) {
      Offset = combine(Offset.Poly, true, Offset, *Factor);
      return addIndirectTerm(Address, I->getOperand(1 - Fixed), *Scaled,
                             Budget - 1);
    }
  }
  Address.Terms.emplace_back(Index, Scale);
}

IndirectAddress AffineAnalysis::splitAddress(Value *Pointer) {
  constexpr unsigned MaxDepth = 8;
  IndirectAddress Address{Pointer};
  for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
    if (std::optional<SymbolicExpr> Affine = getExpr(Address.Base)) {
      Address.Base = Affine->Base;
      Address.Offset = combine(Address.Offset.Poly + Affine->Poly, true,
                               Address.Offset, *Affine);
      break;
    }
    auto *GEP = dyn_cast<GEPOperator>(Address.Base);
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Bytes(64, 0);
    if (!GEP || GEP->getPointerAddressSpace() ||
        !GEP->collectOffset(R.getFunction().getDataLayout(), 64, Indices,
                            Bytes) ||
        any_of(make_first_range(Indices), [](const Value *Index) {
          return Index->getType()->getScalarSizeInBits() > 64;
        }))
      break;
    Address.Offset.Poly.addTerm({}, Bytes.getSExtValue());
    for (const auto &[Index, Scale] : Indices)
      addIndirectTerm(Address, Index, Scale.getSExtValue(), MaxDepth);
    Address.Base = GEP->getPointerOperand();
  }
  return Address;
}

/// The element count, if `I` is the difference of two pointers into one array.
std::optional<SymbolicExpr>
AffineAnalysis::analyzePointerDifference(Instruction &I) {
  Value *First = nullptr;
  Value *Last = nullptr;
  uint64_t Size = 1;
  auto Bytes = m_Sub(m_PtrToInt(m_Value(Last)), m_PtrToInt(m_Value(First)));
  if (!I.getType()->isIntegerTy(64) ||
      !match(&I,
             m_CombineOr(Bytes, m_Exact(m_SDiv(Bytes, m_ConstantInt(Size))))) ||
      static_cast<int64_t>(Size) <= 0)
    return std::nullopt;
  std::optional<SymbolicExpr> From = getExpr(First);
  std::optional<SymbolicExpr> To = getExpr(Last);
  if (!From || !To || From->Base != To->Base)
    return std::nullopt;
  std::optional<Polynomial> Steps =
      Syms.foldConstants(To->Poly - From->Poly)
          .divideExactly(static_cast<int64_t>(Size));
  if (!Steps)
    return std::nullopt;
  SymbolicExpr Count = combine(*Steps, true, *From, *To);
  Count.Base = nullptr;
  return Count;
}

} // namespace tessera
