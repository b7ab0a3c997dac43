#include "polyhedral/generate/VectorInstructions.h"
#include "polyhedral/support/Calls.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

Value *emitLaneBits(IRBuilderBase &B, Value *Mask) {
  if (B.GetInsertBlock()->getDataLayout().isBigEndian())
    Mask = B.CreateVectorReverse(Mask);
  unsigned Width = cast<FixedVectorType>(Mask->getType())->getNumElements();
  return B.CreateZExt(B.CreateBitCast(Mask, B.getIntNTy(Width)),
                      B.getIntNTy(std::max(Width, 64U)));
}

Value *emitErrnoAddress(IRBuilderBase &B) {
  Module &M = *B.GetInsertBlock()->getModule();
  CallInst *Address = B.CreateCall(M.getOrInsertFunction(
      getErrnoFunctionName(M.getTargetTriple()), B.getPtrTy()));
  Address->setDoesNotAccessMemory();
  Address->setDoesNotThrow();
  Address->addFnAttr(Attribute::WillReturn);
  return Address;
}

Value *VectorInstructions::splat(Value *V, unsigned Width) {
  return V->getType()->isVectorTy() ? V : B.CreateVectorSplat(Width, V);
}

Instruction *VectorInstructions::emitClone(const Instruction &Source,
                                           ArrayRef<Value *> Inputs) {
  Instruction *Copy = Source.clone();
  for (auto [Index, Input] : enumerate(Inputs)) {
    Copy->setOperand(Index, Input);
    if (Input->getType() != Source.getOperand(Index)->getType())
      Copy->mutateType(Input->getType()->getWithNewType(Source.getType()));
  }
  if (!isa<LoadInst, StoreInst>(Source)) {
    // Inactive lanes compute on arbitrary values.
    Copy->dropUBImplyingAttrsAndMetadata();
    if (!isa<FPMathOperator>(Copy))
      Copy->dropPoisonGeneratingAnnotations();
  }
  Copy->setAAMetadata(AAMDNodes());
  Copy->setMetadata(LLVMContext::MD_access_group, nullptr);
  if (auto *Call = dyn_cast<CallInst>(Copy))
    Call->setTailCall(false);
  return B.Insert(Copy);
}

Value *VectorInstructions::emitScalarized(const CallInst &Call,
                                          ArrayRef<Value *> Inputs,
                                          unsigned Width, Value *Active) {
  Value *Result =
      Constant::getNullValue(FixedVectorType::get(Call.getType(), Width));
  for (unsigned Lane : seq(Width)) {
    SmallVector<Value *> Scalars;
    for (Value *Input : Inputs)
      Scalars.push_back(Input->getType()->isVectorTy()
                            ? B.CreateExtractElement(Input, Lane)
                            : Input);
    Value *LaneResult = F.emitGuarded(
        Active ? B.CreateExtractElement(Active, Lane) : nullptr,
        [&] { return emitLaneCall(Call, Scalars, F.getInt(Lane)); });
    Result = B.CreateInsertElement(Result, LaneResult, Lane);
  }
  return Result;
}

Value *VectorInstructions::emitLaneCall(const CallInst &Call,
                                        ArrayRef<Value *> Inputs, Value *Lane) {
  if (!LaneErrors || isPure(Call))
    return emitClone(Call, Inputs);
  Type *Int = B.getInt32Ty();
  Value *Errno = emitErrnoAddress(B);
  Value *LaneError = B.CreateGEP(Int, LaneErrors, Lane);
  Value *Saved = B.CreateLoad(Int, Errno, /*isVolatile=*/true);
  B.CreateStore(B.getInt32(0), Errno, /*isVolatile=*/true);
  Value *Result = emitClone(Call, Inputs);
  Value *Error = B.CreateLoad(Int, Errno, /*isVolatile=*/true);
  B.CreateStore(Saved, Errno, /*isVolatile=*/true);
  F.emitUnlikely(B.CreateIsNotNull(Error),
                 [&] { B.CreateStore(Error, LaneError); });
  return Result;
}

Value *VectorInstructions::emitUniformCall(const CallInst &Call,
                                           ArrayRef<Value *> Inputs,
                                           Value *Active) {
  Value *LeadingZeros = B.CreateBinaryIntrinsic(
      Intrinsic::ctlz, emitLaneBits(B, Active), B.getTrue());
  return emitLaneCall(Call, Inputs, B.CreateSub(F.getInt(63), LeadingZeros));
}

/// Replaces the uncertain lanes of `Approximated` with the library's results.
Value *
VectorInstructions::emitLibraryFallback(const CallInst &Call,
                                        ArrayRef<Value *> Inputs,
                                        const Approximation &Approximated) {
  Value *Uncertain = emitLaneBits(B, B.CreateFreeze(Approximated.IsUncertain));
  if (Approximated.Underflows) {
    // The last lane that fails decides the value of `errno`.
    Value *Bits = emitLaneBits(B, B.CreateFreeze(Approximated.Underflows));
    Value *LeadingZeros = B.CreateBinaryIntrinsic(
        Intrinsic::ctlz, B.CreateOr(Bits, 1), B.getTrue());
    Value *Last = B.CreateLShr(
        B.getInt(APInt::getSignMask(Bits->getType()->getIntegerBitWidth())),
        LeadingZeros);
    Uncertain = B.CreateOr(Uncertain, B.CreateAnd(Bits, Last));
  }
  AllocaInst *Result = F.createVariable(Approximated.Result);
  F.emitUnlikely(B.CreateIsNotNull(Uncertain), [&] {
    AllocaInst *Lanes = F.createVariable(Approximated.Result);
    AllocaInst *Pending = F.createVariable(Uncertain);
    SmallVector<Value *> Spilled;
    for (Value *Input : Inputs)
      Spilled.push_back(Input->getType()->isVectorTy() ? F.createVariable(Input)
                                                       : nullptr);
    F.emitDoWhile([&] {
      Value *Bits = F.loadVariable(Pending);
      Value *Lane = B.CreateBinaryIntrinsic(Intrinsic::cttz, Bits, B.getTrue());
      SmallVector<Value *> Scalars(Inputs);
      for (auto [Scalar, Slot] : zip(Scalars, Spilled))
        if (Type *Element = Scalar->getType()->getScalarType(); Slot)
          Scalar = B.CreateLoad(Element, B.CreateGEP(Element, Slot, Lane));
      Value *Exact = emitLaneCall(Call, Scalars, Lane);
      B.CreateStore(Exact, B.CreateGEP(Call.getType(), Lanes, Lane));
      Bits = B.CreateAnd(
          Bits, B.CreateSub(Bits, ConstantInt::get(Bits->getType(), 1)));
      B.CreateStore(Bits, Pending);
      return B.CreateIsNotNull(Bits);
    });
    B.CreateStore(F.loadVariable(Lanes), Result);
  });
  return F.loadVariable(Result);
}

Value *VectorInstructions::getIsLibraryKnown(const CallInst &Call) {
  Value *&Test = LibraryTests[{Call.getCalledFunction()->getName(), F.Entry}];
  if (!Test) {
    IRBuilder<> AtEntry(F.Entry, F.Entry->getFirstNonPHIOrDbgOrAlloca());
    AtEntry.SetCurrentDebugLocation(B.getCurrentDebugLocation());
    Test = AtEntry.CreateCall(createLibraryTest(Call, F.Parent));
  }
  return Test;
}

Value *VectorInstructions::emitMathCall(const CallInst &Call,
                                        ArrayRef<Value *> Inputs,
                                        unsigned Width, Value *Active) {
  auto *Vector = FixedVectorType::get(Call.getType(), Width);
  Approximation Approximated{Constant::getNullValue(Vector),
                             splat(B.getTrue(), Width)};
  if (hasApproximation(Call, Target) &&
      (AreCallsSimplified || !isPowerCall(Call))) {
    SmallVector<Value *> Arguments;
    for (Value *Input : Inputs.take_front(Call.arg_size()))
      Arguments.push_back(B.CreateFreeze(splat(Input, Width)));
    Approximated = emitApproximation(B, Call, Arguments);
    if (dependsOnLibrary(Call))
      Approximated.IsUncertain =
          B.CreateSelect(getIsLibraryKnown(Call), Approximated.IsUncertain,
                         splat(B.getTrue(), Width));
  }
  if (Value *&Underflows = Approximated.Underflows;
      Underflows && NeedsEachError)
    Approximated.IsUncertain = B.CreateOr(Approximated.IsUncertain,
                                          std::exchange(Underflows, nullptr));
  else if (Underflows && Active)
    Underflows = B.CreateLogicalAnd(Active, Underflows);
  if (Active)
    Approximated.IsUncertain =
        B.CreateLogicalAnd(Active, Approximated.IsUncertain);
  return emitLibraryFallback(Call, Inputs, Approximated);
}

Value *VectorInstructions::emitIntrinsic(const CallInst &Call,
                                         ArrayRef<Value *> Arguments,
                                         unsigned Width) {
  return B.CreateIntrinsic(FixedVectorType::get(Call.getType(), Width),
                           Call.getIntrinsicID(), Arguments,
                           isa<FPMathOperator>(Call)
                               ? FMFSource(Call.getFastMathFlags())
                               : FMFSource());
}

Value *VectorInstructions::emitWidened(const Instruction &Source,
                                       MutableArrayRef<Value *> Inputs,
                                       unsigned Width, Value *Active) {
  const auto *Call = dyn_cast<CallInst>(&Source);
  if (!Call) {
    // A struct field index must remain scalar.
    for (Value *&Input :
         Inputs.take_front(isa<GetElementPtrInst>(Source) ? 1 : Inputs.size()))
      Input = splat(Input, Width);
    if (Active && Source.isIntDivRem() &&
        !isSafeToSpeculativelyExecute(&Source))
      Inputs[1] = B.CreateSelect(Active, Inputs[1],
                                 ConstantInt::get(Inputs[1]->getType(), 1));
    // An inactive lane loads zero. The fence keeps LLVM from undoing the
    // select.
    if (Active && Source.getOpcode() == Instruction::FDiv &&
        !isa<Constant>(Inputs[1]))
      Inputs[1] = B.CreateArithmeticFence(
          B.CreateSelect(Active, Inputs[1],
                         ConstantFP::get(Inputs[1]->getType(), 1)),
          Inputs[1]->getType());
    return emitClone(Source, Inputs);
  }

  MutableArrayRef<Value *> Arguments = Inputs.take_front(Call->arg_size());
  // The back end replaces an intrinsic of that width with the library's call.
  if (unsigned Lanes = getVectorLibraryWidth(*Call, Width, Target)) {
    SmallVector<Value *> Pieces;
    for (unsigned First = 0; First < Width; First += Lanes) {
      SmallVector<Value *> Slices;
      for (Value *Argument : Arguments)
        Slices.push_back(B.CreateShuffleVector(
            splat(Argument, Width), createSequentialMask(First, Lanes, 0)));
      Pieces.push_back(emitIntrinsic(*Call, Slices, Lanes));
    }
    return Pieces.size() == 1 ? Pieces[0] : concatenateVectors(B, Pieces);
  }
  if ((Call->getType()->isFloatTy() || Call->getType()->isDoubleTy()) &&
      (isMathCall(*Call) || isInexactMathCall(*Call) || isSquareRoot(*Call)))
    return emitMathCall(*Call, Inputs, Width, Active);

  Intrinsic::ID Id = Call->getIntrinsicID();
  auto StaysScalar = [&](unsigned Index) {
    return isVectorIntrinsicWithScalarOpAtArg(Id, Index, nullptr);
  };
  if (!isTriviallyVectorizable(Id) ||
      any_of(enumerate(Arguments), [&](const auto &Argument) {
        return StaysScalar(Argument.index()) &&
               Argument.value()->getType()->isVectorTy();
      }))
    return emitScalarized(*Call, Inputs, Width, Active);
  for (auto [Index, Argument] : enumerate(Arguments))
    if (!StaysScalar(Index))
      Argument = splat(Argument, Width);
  return emitIntrinsic(*Call, Arguments, Width);
}

} // namespace tessera
