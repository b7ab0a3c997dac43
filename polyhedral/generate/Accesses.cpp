// The loads and stores of a widened statement.
#include "polyhedral/generate/AMX.h"
#include "polyhedral/generate/Widener.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace tessera {

/// A vector of i1 would be stored as bits, which are not addressable.
Type *Widener::getMemoryType(OpId Id) const {
  return Ops[Id].Type->isIntegerTy(1) ? B.getInt8Ty() : Ops[Id].Type;
}

Align Widener::getAlignment(OpId Id) const {
  if (F.N.Arrays[Ops[Id].Element->Array].isProgramMemory())
    return std::min(
        Ops[Id].Element->Alignment,
        F.R.getFunction().getDataLayout().getABITypeAlign(Ops[Id].Type));
  return F.R.getFunction().getDataLayout().getABITypeAlign(getMemoryType(Id));
}

Instruction *Widener::addAliasMetadata(OpId Id, Instruction *Access) {
  const ArrayStorage &S = F.Arrays[Ops[Id].Element->Array];
  Access->setMetadata(LLVMContext::MD_alias_scope, S.Scope);
  Access->setMetadata(LLVMContext::MD_noalias, S.NoAliasScopes);
  return Access;
}

std::pair<Value *, Type *> Widener::getAccumulator(OpId Id, const Point &At) {
  Point Key;
  bool HasLanes = false;
  for (const Expr &Subscript : Stmt.Ops[Id].Subscripts) {
    size_t AxisIndex =
        Subscript.Arguments.front().Immediate - F.InductionVariables.size();
    Key.push_back(At[AxisIndex]);
    HasLanes |= AxisIndex == LaneAxis && Width > 1;
  }
  ArrayStorage &Accumulators = F.Arrays[Ops[Id].Element->Array];
  Type *Stored =
      HasLanes ? FixedVectorType::get(Ops[Id].Type, Width) : Ops[Id].Type;
  if (F.N.Arrays[Ops[Id].Element->Array].InAMXTiles)
    return {getAccumulatorAddress(F, Accumulators, Key[0], Key[1]), Stored};
  AllocaInst *&Slot = Accumulators.Registers[Key];
  if (!Slot) {
    Slot = F.createAlloca(Stored);
    // LLVM would fold a masked store over undefined lanes into a full one, and
    // the inactive lanes could then hold a signaling NaN.
    if (Stored->isFPOrFPVectorTy())
      IRBuilder<>(Slot->getNextNode())
          .CreateStore(Constant::getNullValue(Stored), Slot);
  }
  return {Slot, Stored};
}

/// Returns the stride in bytes, or null if the access is not affine along
/// `Axis`.
Value *Widener::getByteStride(OpId Id, unsigned Axis) {
  const LoweredOp &Lowered = Stmt.Ops[Id];
  if (Lowered.Slopes[Axis].size() != Lowered.Subscripts.size())
    return nullptr;
  Value *Stride = F.getInt(0);
  for (auto [Slope, Step] :
       zip(Lowered.Slopes[Axis], F.Arrays[Ops[Id].Element->Array].Strides))
    if (Slope)
      Stride = B.CreateAdd(B.CreateMul(Step, F.getInt(Slope)), Stride);
  return Stride;
}

bool Widener::hasStride(OpId Id, unsigned Axis, int64_t Elements) {
  std::optional<OpId> Pointer = Ops[Id].Pointer;
  auto Bytes = static_cast<int64_t>(
      F.R.getFunction().getDataLayout().getTypeStoreSize(getMemoryType(Id)));
  return !(Pointer && Stmt.Ops[*Pointer].Varies[Axis]) &&
         getByteStride(Id, Axis) == F.getInt(Elements * Bytes);
}

/// Returns the address at the point `At`, which may be any lane. Where `Active`
/// is false, returns the address at the first point.
Value *Widener::emitAddress(OpId Id, const Point &At, Value *Active) {
  const Array &A = F.N.Arrays[Ops[Id].Element->Array];
  const ArrayStorage &S = F.Arrays[Ops[Id].Element->Array];
  auto GetBase = [&](Point Coordinates) {
    std::optional<OpId> Pointer = Ops[Id].Pointer;
    if (!Pointer)
      return S.Origin;
    int64_t Lane = isVector(*Pointer) ? Coordinates[LaneAxis] % Width : 0;
    if (Width > 1)
      Coordinates[LaneAxis] -= Coordinates[LaneAxis] % Width;
    Value *Base = getValue(*Pointer, Coordinates);
    if (isVector(*Pointer))
      Base = B.CreateExtractElement(Base, Lane);
    return A.Offset ? B.CreatePtrAdd(Base, F.getInt(A.Offset)) : Base;
  };
  // Constant offsets are added last, so that all accesses to a row share its
  // address and equal elements get identical instructions.
  auto GetAddress = [&](const Point &Coordinates) {
    Value *CommonOffset = F.getInt(0);
    SmallVector<Value *> Steps;
    for (auto [Subscript, Stride] : zip(Stmt.Ops[Id].Subscripts, S.Strides)) {
      auto [Varying, ConstantTerm] =
          F.splitConstant(Subscript, getCoordinates(Coordinates, 0, 1));
      CommonOffset = B.CreateAdd(B.CreateMul(Varying, Stride), CommonOffset);
      Steps.push_back(ConstantTerm == F.getInt(0)
                          ? ConstantTerm
                          : B.CreateMul(Stride, ConstantTerm));
    }
    if (At.empty() && A.Kind == Array::Memory) {
      for (Value *Step : Steps)
        CommonOffset = B.CreateAdd(CommonOffset, Step);
      return B.CreateInBoundsPtrAdd(GetBase(Coordinates), CommonOffset);
    }
    Value *Address = B.CreatePtrAdd(GetBase(Coordinates), CommonOffset);
    for (Value *Step : Steps)
      if (Step != F.getInt(0))
        Address = B.CreatePtrAdd(Address, Step);
    return Address;
  };
  Value *Address = GetAddress(At);
  if (!Active)
    return Address;
  // As an offset from the first point, the select can be hoisted out of the
  // inner loops.
  Point First(At.size());
  Value *Step = F.getInt(0);
  for (auto [Axis, Coordinate] : enumerate(At)) {
    Value *Stride = getByteStride(Id, Axis);
    if (!Stride || Ops[Id].Pointer)
      return B.CreateSelect(Active, Address, GetAddress(First));
    Step = B.CreateAdd(B.CreateMul(Stride, F.getInt(Coordinate)), Step);
  }
  return B.CreatePtrAdd(GetAddress(First),
                        B.CreateSelect(Active, Step, F.getInt(0)));
}

Value *Widener::emitAlignmentPeelCount() {
  OpId Store = Ops.size() - 1;
  if (!hasStride(Store, LaneAxis, 1))
    return F.getInt(Width);
  Value *Element = B.CreateUDiv(
      B.CreatePtrToInt(emitAddress(Store, Point(Stmt.Axes.size())),
                       B.getInt64Ty()),
      B.CreateTypeSize(B.getInt64Ty(),
                       F.R.getFunction().getDataLayout().getTypeStoreSize(
                           getMemoryType(Store))));
  return B.CreateSub(F.getInt(Width), B.CreateURem(Element, F.getInt(Width)));
}

Value *Widener::emitAddressVector(OpId Id, const Point &At) {
  Value *Addresses =
      PoisonValue::get(FixedVectorType::get(B.getPtrTy(), Width));
  for (Point Lane = At; Lane[LaneAxis] < At[LaneAxis] + Width; ++Lane[LaneAxis])
    Addresses = B.CreateInsertElement(Addresses, emitAddress(Id, Lane),
                                      Lane[LaneAxis] - At[LaneAxis]);
  return Addresses;
}

Value *Widener::emitMaskedLoad(OpId Id, Type *T, Value *Address,
                               Value *Active) {
  if (!Active)
    return addAliasMetadata(Id,
                            B.CreateAlignedLoad(T, Address, getAlignment(Id)));
  if (!Active->getType()->isVectorTy())
    return F.emitGuarded(
        Active, [&] { return emitMaskedLoad(Id, T, Address, nullptr); });
  Value *PassThru = Constant::getNullValue(T);
  return addAliasMetadata(
      Id,
      Address->getType()->isVectorTy()
          ? B.CreateMaskedGather(T, Address, getAlignment(Id), Active, PassThru)
          : B.CreateMaskedLoad(T, Address, getAlignment(Id), Active, PassThru));
}

Value *Widener::loadLane(OpId Id, const Point &At) {
  return emitMaskedLoad(Id, getMemoryType(Id), emitAddress(Id, At), nullptr);
}

/// Loads through a vector of pointers. A table of neighbours has consecutive
/// entries in most vectors, which then need no gather.
Value *Widener::loadIndirect(OpId Id, const Point &At, Value *Active) {
  Type *Element = getMemoryType(Id);
  Type *Vector = FixedVectorType::get(Element, Width);
  Value *Pointers = getVector(*Ops[Id].Pointer, At);
  Value *First = emitAddress(Id, At);
  Value *Offset = B.CreatePtrDiff(
      B.getInt8Ty(), First, B.CreateExtractElement(Pointers, uint64_t{0}));
  Value *Addresses = B.CreatePtrAdd(Pointers, Offset);
  if (Active)
    return emitMaskedLoad(Id, Vector, Addresses, Active);
  Value *Consecutive = B.CreateGEP(
      Element, First,
      B.CreateStepVector(FixedVectorType::get(B.getInt64Ty(), Width)));
  AllocaInst *Result = F.createAlloca(Vector);
  F.emitIfElse(
      B.CreateAndReduce(B.CreateICmpEQ(Addresses, Consecutive)),
      [&] {
        B.CreateStore(emitMaskedLoad(Id, Vector, First, nullptr), Result);
      },
      [&] {
        B.CreateStore(emitMaskedLoad(Id, Vector, Addresses,
                                     B.CreateVectorSplat(Width, B.getTrue())),
                      Result);
      });
  return B.CreateLoad(Vector, Result);
}

/// LLVM 22 drops the truncation from an AVX-512 store whose mask it knows to
/// have one lane, and so writes too many bytes (llvm-project #179489).
static Value *makeMaskOpaque(IRBuilder<> &B, Value *Mask) {
  Type *Bits =
      B.getIntNTy(cast<FixedVectorType>(Mask->getType())->getNumElements());
  Type *Word = B.getInt64Ty();
  if (unsigned Count = Bits->getIntegerBitWidth(); Count > 64) {
    SmallVector<Value *> Parts;
    for (unsigned First = 0; First < Count; First += 64)
      Parts.push_back(makeMaskOpaque(
          B, B.CreateShuffleVector(
                 Mask, createSequentialMask(First, std::min(Count - First, 64U),
                                            0))));
    return concatenateVectors(B, Parts);
  }
  CallInst *Opaque = B.CreateCall(
      InlineAsm::get(FunctionType::get(Word, Word, false), "", "=r,0", false),
      B.CreateZExt(B.CreateBitCast(Mask, Bits), Word));
  Opaque->setDoesNotAccessMemory();
  Opaque->setDoesNotThrow();
  Opaque->addFnAttr(Attribute::WillReturn);
  return B.CreateBitCast(B.CreateTrunc(Opaque, Bits), Mask->getType());
}

void Widener::emitMaskedStore(OpId Id, Value *V, Value *Address,
                              const Mask &M) {
  Value *AnyActive = M.Scalar;
  // Without mask registers a masked store is slow, and most data-dependent
  // predicates are rarely true.
  if (M.Vector && Ops[Id].Predicate && !F.Target.HasMaskRegisters)
    AnyActive = AnyActive ? B.CreateAnd(AnyActive, B.CreateOrReduce(M.Vector))
                          : B.CreateOrReduce(M.Vector);
  unsigned Bits = V->getType()->getScalarSizeInBits();
  bool MayTruncate = F.Target.HasMaskRegisters &&
                     V->getType()->isIntOrIntVectorTy() &&
                     Bits < (Ops[Id].Predicate ? 32 : 64);
  F.emitGuarded(AnyActive, [&] {
    if (!M.Vector)
      addAliasMetadata(Id, B.CreateAlignedStore(V, Address, getAlignment(Id)));
    else if (Address->getType()->isVectorTy())
      addAliasMetadata(
          Id, B.CreateMaskedScatter(V, Address, getAlignment(Id), M.Vector));
    else
      addAliasMetadata(Id, B.CreateMaskedStore(V, Address, getAlignment(Id),
                                               MayTruncate
                                                   ? makeMaskOpaque(B, M.Vector)
                                                   : M.Vector));
    return nullptr;
  });
}

Value *Widener::emitLoad(OpId Id, const Point &At) {
  const Operation &Op = Ops[Id];
  if (F.N.Arrays[Op.Element->Array].Kind == Array::Registers) {
    auto [Slot, SlotType] = getAccumulator(Id, At);
    Value *Stored = B.CreateLoad(SlotType, Slot);
    return Stored->getType() == getWidenedType(Id)
               ? Stored
               : B.CreateVectorSplat(Width, Stored);
  }
  if (std::optional<unsigned> Rows = findContiguousRowAxis(Id))
    return loadTransposed(Id, At, *Rows);

  Mask M = getMask(Id, At);
  // An inactive row reloads the first row, which needs no branch.
  Value *RedirectCondition = nullptr;
  if (Stmt.Ops[Id].FirstIsActive && !Op.Predicate &&
      !(isVector(Id) &&
        Stmt.Ops[Id].Mask.involves(F.InductionVariables.size() + LaneAxis)))
    std::swap(RedirectCondition, M.Scalar);

  Type *Element = getMemoryType(Id);
  Value *Result = nullptr;
  if (!isVector(Id)) {
    Result = emitMaskedLoad(Id, Element, emitAddress(Id, At, RedirectCondition),
                            M.Scalar);
    return B.CreateTruncOrBitCast(Result, getWidenedType(Id));
  }
  Type *Vector = FixedVectorType::get(Element, Width);
  Value *Active = combineMask(M, Width);
  Point Lane = At;
  if (hasStride(Id, LaneAxis, 1)) {
    // An inactive row may be in an unmapped page, where even a masked load is
    // very slow.
    Result = emitMaskedLoad(Id, Vector,
                            emitAddress(Id, At,
                                        RedirectCondition || Op.Predicate
                                            ? RedirectCondition
                                            : M.Scalar),
                            Active);
  } else if (hasStride(Id, LaneAxis, -1) && !RedirectCondition) {
    Lane[LaneAxis] += Width - 1;
    Result = B.CreateVectorReverse(
        emitMaskedLoad(Id, Vector, emitAddress(Id, Lane),
                       Active ? B.CreateVectorReverse(Active) : nullptr));
  } else if (Op.Element->IsIndirect && !RedirectCondition &&
             getByteStride(Id, LaneAxis) == F.getInt(0)) {
    Result = loadIndirect(Id, At, Active);
  } else if (Value *Interleaved = RedirectCondition
                                      ? nullptr
                                      : loadInterleaved(Id, At, Active)) {
    Result = Interleaved;
  } else if (Active && (Op.Predicate || !Stmt.Ops[Id].FirstIsActive)) {
    Result = emitMaskedLoad(Id, Vector, emitAddressVector(Id, At), Active);
  } else {
    Result = PoisonValue::get(Vector);
    for (int64_t Index = 0; Index < Width; ++Index, ++Lane[LaneAxis]) {
      Value *LaneActive =
          Active ? getDomainMask(Id, getCoordinates(Lane, 0, 1)).Scalar
                 : RedirectCondition;
      Result = B.CreateInsertElement(
          Result,
          emitMaskedLoad(Id, Element, emitAddress(Id, Lane, LaneActive),
                         nullptr),
          Index);
    }
  }
  return B.CreateTruncOrBitCast(Result, getWidenedType(Id));
}

void Widener::emitStore(OpId Id, const Point &At) {
  const Operation &Op = Ops[Id];
  if (std::optional<unsigned> Rows = findContiguousRowAxis(Id)) {
    storeTransposed(Id, At, *Rows);
    return;
  }
  Value *V = getVector(Op.Operands[0], At);
  Mask M = getMask(Id, At);
  if (F.N.Arrays[Op.Element->Array].Kind == Array::Registers) {
    Value *Slot = getAccumulator(Id, At).first;
    for (Value *Part : {M.Vector, M.Scalar})
      if (Part)
        V = B.CreateSelect(Part, V, B.CreateLoad(V->getType(), Slot));
    B.CreateStore(fillDeadPoints(Id, At, V), Slot);
    return;
  }

  if (Op.Type != getMemoryType(Id))
    V = B.CreateZExt(V, V->getType()->getWithNewType(getMemoryType(Id)));
  Point Lane = At;
  if (!isVector(Id) || hasStride(Id, LaneAxis, 1)) {
    emitMaskedStore(Id, V, emitAddress(Id, At), M);
  } else if (hasStride(Id, LaneAxis, -1)) {
    Lane[LaneAxis] += Width - 1;
    emitMaskedStore(
        Id, B.CreateVectorReverse(V), emitAddress(Id, Lane),
        {M.Scalar, M.Vector ? B.CreateVectorReverse(M.Vector) : nullptr});
  } else if (getInterleaveFactor(Id) && F.Target.HasMaskRegisters) {
    storeInterleaved(Id, At, V, M);
  } else if (M.Vector || M.Scalar) {
    emitMaskedStore(Id, V, emitAddressVector(Id, At),
                    {nullptr, combineMask(M, Width)});
  } else {
    for (int64_t Index = 0; Index < Width; ++Index, ++Lane[LaneAxis])
      emitMaskedStore(Id, B.CreateExtractElement(V, Index),
                      emitAddress(Id, Lane), {});
  }
}

} // namespace tessera
