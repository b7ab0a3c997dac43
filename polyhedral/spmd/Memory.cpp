// The loads and stores of a group's vector part.
#include "polyhedral/spmd/Group.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace tessera::spmd {

static constexpr int64_t LineBytes = 64;

void emitPrefetch(IRBuilderBase &B, Value *Address, int64_t Bytes) {
  for (int64_t Offset = 0; Offset < Bytes; Offset += LineBytes)
    B.CreateIntrinsic(Intrinsic::prefetch, B.getPtrTy(),
                      {B.CreatePtrAdd(Address, B.getInt64(Offset)),
                       /*IsWrite=*/B.getInt32(0), /*Locality=*/B.getInt32(2),
                       /*IsData=*/B.getInt32(1)});
}

Value *Group::getLocalAddress(const Instruction &Local) const {
  for (auto [Array, Found] : zip(P.Arrays.All, Arrays))
    if (Array.Object == &Local)
      return Found.Buffer;
  return F.createAlloca(F.B.getInt8Ty());
}

Value *Group::emitBufferAddress(const Instruction &Access,
                                Value *Offset) const {
  IRBuilder<> &B = F.B;
  return B.CreatePtrAdd(
      BufferOrigins[P.Arrays.getIndex(Access)],
      B.CreateMul(Offset, ConstantInt::get(Offset->getType(), P.Cost.Width)));
}

Value *Group::emitLaneAddresses(Value *First, Value *Stride) const {
  IRBuilder<> &B = F.B;
  // With 32-bit offsets, a gather needs half as many instructions.
  Value *Offsets = B.CreateMul(
      LaneIndices,
      F.splatToMatch(B.CreateTrunc(Stride, B.getInt32Ty()), LaneIndices));
  return B.CreatePtrAdd(First,
                        B.CreateSExt(Offsets, getVectorType(B.getInt64Ty())));
}

Value *VectorPart::emitCopyAddress(Instruction &Access) {
  Value *Address = getLoadStorePointerOperand(&Access);
  const Footprint &Array = P.Arrays.get(Access);
  if (Array.Row)
    return G.emitBufferAddress(Access, evaluate(Shapes.SE.removePointerBase(
                                           Shapes.SE.getSCEV(Address))));
  if (Array.Where == Placement::Local && !Shapes.isUniform(Address)) {
    Value *Offsets =
        B.CreatePtrToInt(getVector(Address), G.getVectorType(B.getInt64Ty()));
    return B.CreateGEP(getLoadStoreType(&Access),
                       G.emitBufferAddress(Access, Offsets),
                       B.CreateStepVector(Offsets->getType()));
  }
  // Constant offsets then fold into the addressing mode.
  auto [Base, Offset] = splitConstantOffset(Access);
  return B.CreatePtrAdd(
      G.emitBufferAddress(Access,
                          B.CreatePtrToInt(getValue(Base), B.getInt64Ty())),
      F.getInt(Offset * P.Cost.Width));
}

Value *VectorPart::emitAddressVector(Instruction &Access) {
  const Value *Address = getLoadStorePointerOperand(&Access);
  const Footprint &Array = P.Arrays.get(Access);
  if (!Array.isBounded() || Array.Row)
    return getVector(Address);
  return G.emitLaneAddresses(getValue(Address),
                             G.Arrays[P.Arrays.getIndex(Access)].Stride);
}

/// The active lanes that do not repeat another.
Value *VectorPart::emitPartialMask() {
  Value *IsDistinct = B.CreateICmpEQ(
      G.LaneIndices, B.CreateStepVector(G.LaneIndices->getType()));
  return Mask ? B.CreateAnd(Mask, IsDistinct) : IsDistinct;
}

void VectorPart::checkUnboundedLoad(LoadInst &Load) {
  const Value *Address = Load.getPointerOperand();
  for (unsigned Index : P.Sequential.collectCheckedArrays(Load)) {
    Value *Pointer =
        Shapes.isUniform(Address) ? getValue(Address) : getVector(Address);
    Value *Begin = B.CreatePtrToInt(
        Pointer, Pointer->getType()->getWithNewType(B.getInt64Ty()));
    Value *Overlaps = emitOverlapsSpan(
        F, Begin,
        B.CreateAdd(Begin,
                    ConstantInt::get(Begin->getType(), getAccessBytes(Load))),
        G.Arrays[Index]);
    if (Overlaps->getType()->isVectorTy())
      Overlaps = B.CreateOrReduce(Mask ? B.CreateLogicalAnd(Mask, Overlaps)
                                       : Overlaps);
    F.emitCheck(B.CreateNot(Overlaps));
  }
}

/// Loads nothing after the last lane's element.
Value *VectorPart::emitInterleavedLoad(LoadInst &Load, int64_t Stride) {
  int64_t Width = P.Cost.Width;
  int64_t LastStart = (Width - 1) * (Stride - 1);
  SmallVector<Value *> Pieces;
  for (int64_t Piece : seq(Stride))
    Pieces.push_back(B.CreateAlignedLoad(
        G.getVectorType(Load.getType()),
        B.CreateConstGEP1_64(Load.getType(), getValue(Load.getPointerOperand()),
                             std::min(Piece * Width, LastStart)),
        std::min(Load.getAlign(), Align(getAccessBytes(Load)))));
  SmallVector<int> Lanes;
  for (int64_t Lane : seq(Width))
    Lanes.push_back(Lane * Stride +
                    (Lane * Stride >= LastStart ? Stride - 1 : 0));
  return Stride == 1
             ? Pieces[0]
             : B.CreateShuffleVector(concatenateVectors(B, Pieces), Lanes);
}

/// A loop down the columns of a matrix touches too many pages for the
/// processor's prefetcher.
void VectorPart::prefetchNextGroup(LoadInst &Load, int64_t Stride) {
  const Loop *L = Shapes.Order.Loops.getLoopFor(Load.getParent());
  const SCEV *Address = Shapes.SE.getSCEV(Load.getPointerOperand());
  if (!L || Shapes.SE.isLoopInvariant(Address, L))
    return;
  int64_t GroupBytes = Stride * P.Cost.Width * getAccessBytes(Load);
  emitPrefetch(
      B,
      B.CreatePtrAdd(getValue(Load.getPointerOperand()),
                     F.getInt(std::max(GroupBytes, LineBytes) + LineBytes)),
      GroupBytes);
}

void VectorPart::emitStoreGroup(const StoreGroup &Stores) {
  SmallVector<Value *> Fields;
  for (const StoreInst *Store : Stores.Fields)
    Fields.push_back(getVector(Store->getValueOperand()));
  StoreInst &First = *Stores.Fields.front();
  Align Alignment = std::min(First.getAlign(), Align(getAccessBytes(First)));
  F.emitIfElse(
      G.IsFull,
      [&] {
        B.CreateAlignedStore(
            B.CreateShuffleVector(
                concatenateVectors(B, Fields),
                createInterleaveMask(P.Cost.Width, Fields.size())),
            getValue(First.getPointerOperand()), Alignment);
      },
      [&] {
        for (auto [Store, Field] : zip(Stores.Fields, Fields))
          B.CreateMaskedScatter(Field, emitAddressVector(*Store), Alignment);
      });
}

Value *VectorPart::emitSharedLoad(LoadInst &Load) {
  const Value *Address = Load.getPointerOperand();
  Type *Vector = G.getVectorType(Load.getType());
  Align Alignment = std::min(Load.getAlign(), Align(getAccessBytes(Load)));
  if (Shapes.isUniform(Address)) {
    Value *Scalar =
        B.CreateAlignedLoad(Load.getType(), getValue(Address), Alignment);
    return Shapes.isVarying(&Load) ? B.CreateVectorSplat(P.Cost.Width, Scalar)
                                   : Scalar;
  }
  auto EmitGather = [&] {
    return B.CreateMaskedGather(
        Vector, emitAddressVector(Load), Alignment, Mask,
        Mask ? Constant::getNullValue(Vector) : nullptr);
  };
  std::optional<int64_t> Stride =
      getElementStride(Shapes.getStride(Address), Load);
  if (Stride != 1 && (!isInterleaved(Stride) || Mask))
    return EmitGather();

  Value *First = getValue(Address);
  auto EmitMasked = [&](Value *Lanes) {
    return B.CreateMaskedLoad(Vector, First, Alignment, Lanes,
                              Constant::getNullValue(Vector));
  };
  auto EmitFull = [&]() -> Value * {
    if (Mask)
      return EmitMasked(Mask);
    prefetchNextGroup(Load, *Stride);
    return emitInterleavedLoad(Load, *Stride);
  };
  auto EmitPartial = [&]() -> Value * {
    if (Stride != 1 || (!Mask && P.Target.VectorBits < 256))
      return EmitGather();
    Value *Lanes = emitPartialMask();
    Value *Loaded = EmitMasked(Lanes);
    Value *LastLane = B.CreateSub(G.LaneCount, F.getInt(1));
    Value *Last =
        Mask ? B.CreateExtractElement(Loaded, LastLane)
             : B.CreateAlignedLoad(Load.getType(),
                                   B.CreateGEP(Load.getType(), First, LastLane),
                                   Alignment);
    return B.CreateSelect(Lanes, Loaded, F.splatToMatch(Last, Loaded));
  };
  AllocaInst *Result = F.createAlloca(Vector);
  F.emitIfElse(
      G.IsFull, [&] { B.CreateStore(EmitFull(), Result); },
      [&] { B.CreateStore(EmitPartial(), Result); });
  return F.loadVariable(Result);
}

Value *VectorPart::emitLoad(LoadInst &Load) {
  if (!P.Arrays.get(Load).hasBuffer()) {
    checkUnboundedLoad(Load);
    return emitSharedLoad(Load);
  }
  Type *Vector = G.getVectorType(Load.getType());
  Value *Address = emitCopyAddress(Load);
  Align Alignment(getAccessBytes(Load));
  if (Address->getType()->isVectorTy())
    return B.CreateMaskedGather(Vector, Address, Alignment, Mask,
                                Constant::getNullValue(Vector));
  return B.CreateAlignedLoad(Vector, Address, Alignment);
}

void VectorPart::emitStore(StoreInst &Store) {
  if (auto Stores = P.Interleaved.find(&Store); Stores != P.Interleaved.end()) {
    if (Stores->second.Last == &Store)
      emitStoreGroup(Stores->second);
    return;
  }
  Value *Stored = getVector(Store.getValueOperand());
  Align Alignment(getAccessBytes(Store));
  if (P.Arrays.get(Store).hasBuffer()) {
    Value *Address = emitCopyAddress(Store);
    if (Address->getType()->isVectorTy()) {
      B.CreateMaskedScatter(Stored, Address, Alignment, Mask);
      return;
    }
    if (Mask)
      Stored = B.CreateSelect(
          Mask, Stored,
          B.CreateAlignedLoad(Stored->getType(), Address, Alignment));
    B.CreateAlignedStore(Stored, Address, Alignment);
    return;
  }
  Alignment = std::min(Alignment, Store.getAlign());
  const Value *Address = Store.getPointerOperand();
  auto EmitScatter = [&] {
    B.CreateMaskedScatter(Stored, emitAddressVector(Store), Alignment, Mask);
  };
  if (getElementStride(Shapes.getStride(Address), Store) != 1)
    return EmitScatter();
  Value *First = getValue(Address);
  F.emitIfElse(
      G.IsFull,
      [&] {
        if (Mask)
          B.CreateMaskedStore(Stored, First, Alignment, Mask);
        else
          B.CreateAlignedStore(Stored, First, Alignment);
      },
      [&] {
        if (!Mask && P.Target.VectorBits < 256)
          EmitScatter();
        else
          B.CreateMaskedStore(Stored, First, Alignment, emitPartialMask());
      });
}

} // namespace tessera::spmd
