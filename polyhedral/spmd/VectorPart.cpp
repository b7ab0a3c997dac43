#include "polyhedral/spmd/Group.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace tessera::spmd {

VectorPart::VectorPart(const Group &G)
    : Linearizer(G.F, G.P.Shapes, G.P.Shapes.Lanes,
                 G.getVectorType(G.F.B.getIntNTy(G.P.Cost.MaskBits))),
      G(G), P(G.P) {
  for (auto [Parameter, Argument] : zip(P.It.getFunction().args(), G.Arguments))
    setValue(&Parameter, Argument);
}

bool VectorPart::isEmitted(const Value &V) const {
  return !P.Sequential.contains(&V) || P.Sequential.isSearch();
}

Type *VectorPart::getEmittedType(const Value &V) const {
  if (!isEmitted(V))
    return nullptr;
  return Shapes.isVarying(&V) ? G.getVectorType(V.getType()) : V.getType();
}

Value *VectorPart::getVector(const Value *Source) {
  Value *V = getValue(Source);
  if (Shapes.isVarying(Source))
    return V;
  if (Shapes.isUniform(Source))
    return B.CreateVectorSplat(P.Cost.Width, V);
  return emitAdvanced(B, V, G.LaneIndices, evaluate(Shapes.getStride(Source)));
}

Value *VectorPart::getLane(const Value *Source, Value *Lane) {
  if (Shapes.isUniform(Source))
    return getValue(Source);
  if (!Shapes.isVarying(Source)) {
    Value *First = getValue(Source);
    return emitAdvanced(B, First, Lane, evaluate(Shapes.getStride(Source)));
  }
  AllocaInst *Buffer = LaneBuffers.at(Source);
  Type *Element = Buffer->getAllocatedType()->getScalarType();
  return B.CreateTruncOrBitCast(
      B.CreateLoad(Element, B.CreateInBoundsGEP(Element, Buffer, Lane)),
      Source->getType());
}

Value *VectorPart::emitChangesCarried() {
  Value *Changes = Constant::getNullValue(G.getVectorType(B.getInt1Ty()));
  for (unsigned Index : seq(P.Source.Carried.size())) {
    auto GetBits = [&](const Value *Source) {
      Value *V = getVector(Source);
      return V->getType()->isFPOrFPVectorTy()
                 ? B.CreateBitCast(V, VectorType::getInteger(
                                          cast<VectorType>(V->getType())))
                 : V;
    };
    Value *Current = GetBits(P.It.getCarried(Index));
    // Comparing the bits would make the select's operands live needlessly.
    const auto *Select = dyn_cast<SelectInst>(P.It.getNextCarried(Index));
    Value *Own =
        Select ? getVector(Select->getCondition())
               : B.CreateICmpNE(Current, GetBits(P.It.getNextCarried(Index)));
    if (Select && Select->getTrueValue() == P.It.getCarried(Index))
      Own = B.CreateNot(Own);
    // A carried value that starts undefined must not decide a branch.
    Changes = B.CreateOr(Changes, B.CreateFreeze(Own));
  }
  return B.CreateOrReduce(Changes);
}

/// The tail follows each branch outside the vector part's loops, and may
/// compute an extent from the inputs of an address. LLVM removes the buffers
/// that it does not read.
bool VectorPart::isReadByTail(const Instruction &I) const {
  return !P.Sequential.empty() && !P.Sequential.contains(&I) &&
         Shapes.isVarying(&I) && !Shapes.Order.getOutermostLoop(I);
}

Value *VectorPart::emitCompute(Instruction &I) {
  SmallVector<Value *> Inputs;
  bool IsVarying = Shapes.isVarying(&I);
  for (const Value *Operand : I.operand_values())
    Inputs.push_back(IsVarying && !Shapes.isUniform(Operand)
                         ? getVector(Operand)
                         : getValue(Operand));
  if (IsVarying)
    return G.Vectors.emitWidened(I, Inputs, P.Cost.Width, Mask);
  if (maySetErrno(I))
    return G.Vectors.emitUniformCall(
        cast<CallInst>(I), Inputs,
        Mask ? Mask
             : Constant::getAllOnesValue(G.getVectorType(B.getInt1Ty())));
  Instruction *Copy = G.Vectors.emitClone(I, Inputs);
  // These flags let LLVM strength-reduce the addresses of inner loops.
  if (!Mask && Shapes.isUniform(&I) && !I.getType()->isPointerTy())
    Copy->copyIRFlags(&I);
  return Copy;
}

void VectorPart::emitInstruction(Instruction &I) {
  if (!isEmitted(I) || I.isTerminator() || P.It.isMarker(I))
    return;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return emitStore(*Store);
  if (auto *Load = dyn_cast<LoadInst>(&I))
    setValue(&I, emitLoad(*Load));
  else if (isa<AllocaInst>(I))
    setValue(&I, G.getLocalAddress(I));
  else if (I.getType()->isVoidTy())
    return;
  else if (!isa<PHINode>(I))
    setValue(&I, emitCompute(I));
  if (!isReadByTail(I))
    return;
  // A vector of bits has no address for each lane.
  Value *V = getValue(&I);
  LaneBuffers[&I] =
      F.createVariable(I.getType()->isIntegerTy(1)
                           ? B.CreateZExt(V, G.getVectorType(B.getInt8Ty()))
                           : V);
}

/// A few long iterations among short ones run faster in the original loop.
void VectorPart::emitDivergentIteration(const Loop &L) {
  if (P.MinLaneCount < 2)
    return;
  Value *ActiveCount =
      B.CreateUnaryIntrinsic(Intrinsic::ctpop, emitLaneBits(B, Mask));
  Value *Credit =
      B.CreateAdd(F.loadVariable(G.Credit),
                  B.CreateSub(ActiveCount, F.getInt(P.MinLaneCount)));
  B.CreateStore(Credit, G.Credit);
  if (P.Sequential.canAbandonAt(L.getHeader()->front()))
    F.emitCheck(B.CreateIsNotNeg(Credit));
}

} // namespace tessera::spmd
