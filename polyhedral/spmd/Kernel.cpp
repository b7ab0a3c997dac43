#include "polyhedral/spmd/Kernel.h"
#include "polyhedral/generate/Guards.h"
#include "polyhedral/generate/KernelPipeline.h"
#include "polyhedral/generate/NarrowVectors.h"
#include "polyhedral/generate/Runtime.h"
#include "polyhedral/spmd/Group.h"
#include "polyhedral/target/Tuning.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"

using namespace llvm;

namespace tessera::spmd {

namespace {

class KernelBuilder {
public:
  KernelBuilder(Function &Kernel, const Plan &P, const Options &Opts)
      : F(Kernel), B(F.B), P(P), Opts(Opts), TripCount(Kernel.getArg(0)),
        Arguments(make_pointer_range(drop_begin(Kernel.args()))),
        Vectors(F, P.Target), Checks(F, P, Arguments, TripCount) {}
  void run();

private:
  void checkEnvironment();
  void allocateBuffers();
  Value *emitGroup();
  SmallVector<Value *> loadRows(const Group &G, Value *First);
  void packArrays(Group &G, Value *First, ArrayRef<Value *> Rows);
  void copyScratchBack(Value *Lane);
  void commitErrno(Value *LaneCount);
  void emitReturn();
  Value *getStep(unsigned Index) const {
    Value *Constant = P.Source.Inductions[Index].ConstantStep;
    return Constant ? Constant : Arguments[P.It.getStep(Index)->getArgNo()];
  }
  Value *emitElementCount(const Footprint &Array, const Bounds &Found) {
    return B.CreateUDiv(B.CreateSub(Found.End, Found.Begin),
                        B.getInt64(Array.ElementBytes));
  }
  void forEachElement(const Footprint &Array, const Bounds &Found,
                      function_ref<void(Value *)> Body) {
    Value *Count = emitElementCount(Array, Found);
    F.emitGuarded(B.CreateIsNotNull(Count), [&] {
      F.emitCountedLoop(Count, Body);
      return nullptr;
    });
  }

  BlockBuilder F;
  IRBuilder<> &B;
  const Plan &P;
  const Options &Opts;
  Value *TripCount;
  SmallVector<Value *> Arguments;
  VectorInstructions Vectors;
  Inspector Checks;
  AllocaInst *DoneCount = nullptr;
  AllocaInst *Credit = nullptr;
  /// Null unless a buffer may be on the heap.
  AllocaInst *Heap = nullptr;
  SmallVector<AllocaInst *> Carried;
};

} // namespace

static constexpr int64_t BufferAlignment = 64;

void KernelBuilder::checkEnvironment() {
  ArrayRef<Instruction *> Instructions = P.Shapes.Order.Instructions;
  if (any_of(Instructions, IsaPred<FPMathOperator, FPToSIInst, FPToUIInst>))
    requireMaskedExceptions(F);
  for (const Instruction *I : Instructions) {
    const auto *Call = dyn_cast<CallInst>(I);
    if (!Call || P.Sequential.contains(I))
      continue;
    // A call for each lane is slower than the original loop.
    if (P.Shapes.isVarying(I) && hasApproximation(*Call, P.Target) &&
        dependsOnLibrary(*Call) &&
        !getVectorLibraryWidth(*Call, P.Cost.Width, P.Target))
      F.emitCheck(Vectors.getIsLibraryKnown(*Call));
    if (maySetErrno(*I) && !Vectors.LaneErrors)
      Vectors.LaneErrors = F.createVariable(Constant::getNullValue(
          FixedVectorType::get(B.getInt32Ty(), P.Cost.Width)));
  }
}

void KernelBuilder::allocateBuffers() {
  Value *Total = F.getInt(0);
  auto Reserve = [&](Value *Bytes) {
    Value *Padded = B.CreateAnd(
        B.CreateAdd(Bytes, F.getInt(BufferAlignment - 1)), -BufferAlignment);
    return std::exchange(Total, B.CreateAdd(Total, Padded));
  };
  for (auto [Array, Found] : zip(P.Arrays.All, Checks.Arrays)) {
    if (!Array.hasBuffer())
      continue;
    const auto *Local = dyn_cast<AllocaInst>(Array.Object);
    Value *Bytes =
        Local ? B.getInt64(*Local->getAllocationSize(F.Parent.getDataLayout()))
              : B.CreateSub(Found.End, Found.Begin);
    F.emitCheck(B.CreateICmpULE(Bytes, F.getInt(tuning::MaxLaneBufferBytes)));
    Found.Buffer = Reserve(B.CreateMul(Bytes, F.getInt(P.Cost.Width)));
    if (Array.Where == Placement::Scratch)
      Found.WrittenMap =
          Reserve(B.CreateUDiv(Bytes, B.getInt64(Array.ElementBytes)));
  }
  if (none_of(P.Arrays.All, std::mem_fn(&Footprint::hasBuffer)))
    return;
  F.emitCheck(B.CreateICmpULE(Total, F.getInt(tuning::MaxLaneBufferBytes)));
  Value *IsOnStack = B.CreateICmpULE(Total, F.getInt(Opts.MaxStackBytes));
  AllocaInst *Stack = B.CreateAlloca(
      B.getInt8Ty(), B.CreateSelect(IsOnStack, Total, F.getInt(0)));
  Stack->setAlignment(Align(BufferAlignment));
  Value *Start = Stack;
  if (IsOnStack != B.getTrue()) {
    Heap = F.createAlloca(B.getPtrTy());
    new StoreInst(ConstantPointerNull::get(B.getPtrTy()), Heap,
                  std::next(Heap->getIterator()));
    F.emitGuarded(B.CreateNot(IsOnStack), [&] {
      Value *Block = B.CreateCall(declareAllocate(*F.Parent.getParent(), Opts),
                                  {Total, F.getInt(BufferAlignment)});
      B.CreateStore(Block, Heap);
      F.emitCheck(B.CreateIsNotNull(Block));
      return nullptr;
    });
    Start = B.CreateSelect(IsOnStack, Stack, F.loadVariable(Heap));
  }
  for (auto [Array, Found] : zip(P.Arrays.All, Checks.Arrays)) {
    if (Found.Buffer)
      Found.Buffer = B.CreatePtrAdd(Start, Found.Buffer);
    if (!Found.WrittenMap)
      continue;
    Found.WrittenMap = B.CreatePtrAdd(Start, Found.WrittenMap);
    B.CreateMemSet(Found.WrittenMap, B.getInt8(0),
                   emitElementCount(Array, Found), MaybeAlign());
  }
}

/// For each array with rows, a vector of their addresses as integers.
SmallVector<Value *> KernelBuilder::loadRows(const Group &G, Value *First) {
  SmallVector<Value *> Rows;
  for (auto [Array, Found] : zip(P.Arrays.All, Checks.Arrays))
    Rows.push_back(
        !Array.Row ? nullptr
                   : F.emitGuarded(B.CreateICmpNE(Found.Begin, Found.End), [&] {
                       Value *Entry = B.CreateIntToPtr(
                           emitAdvanced(B, Found.Entry, First, Found.Stride),
                           B.getPtrTy());
                       return B.CreateMaskedGather(
                           G.getVectorType(B.getInt64Ty()),
                           G.emitLaneAddresses(Entry, Found.Stride),
                           Array.Row->getAlign());
                     }));
  return Rows;
}

void KernelBuilder::packArrays(Group &G, Value *First, ArrayRef<Value *> Rows) {
  for (auto [Array, Found, Row] : zip(P.Arrays.All, Checks.Arrays, Rows)) {
    Value *Begin = Array.Where == Placement::Local
                       ? B.CreatePtrToInt(Found.Buffer, B.getInt64Ty())
                   : Array.hasBuffer() && !Row
                       ? emitAdvanced(B, Found.Begin, First, Found.Stride)
                       : Found.Begin;
    G.BufferOrigins.push_back(
        Array.hasBuffer()
            ? B.CreatePtrAdd(
                  Found.Buffer,
                  B.CreateMul(Begin, F.getInt(-int64_t{P.Cost.Width})))
            : nullptr);
    // The tail reads the original, whose extent it may have shortened.
    if (Array.Where != Placement::Packed || P.Sequential.containsAll(Array))
      continue;
    Type *Vector = G.getVectorType(getLoadStoreType(Array.Accesses[0]));
    Align Alignment(Array.ElementBytes);
    // The next group's rows usually follow, and a gather waits for each line.
    Value *NextRows = B.CreateIntToPtr(
        Row ? Found.SpanEnd
            : emitAdvanced(B, Begin, F.getInt(P.Cost.Width), Found.Stride),
        B.getPtrTy());
    forEachElement(Array, Found, [&](Value *Index) {
      emitPrefetch(B, B.CreateGEP(Vector, NextRows, Index),
                   P.Cost.Width * Array.ElementBytes);
      Value *Offset = B.CreateAdd(
          Begin, B.CreateMul(Index, B.getInt64(Array.ElementBytes)));
      Value *Addresses =
          Row ? B.CreateIntToPtr(B.CreateAdd(Row, F.splatToMatch(Offset, Row)),
                                 G.getVectorType(B.getPtrTy()))
              : G.emitLaneAddresses(B.CreateIntToPtr(Offset, B.getPtrTy()),
                                    Found.Stride);
      B.CreateAlignedStore(B.CreateMaskedGather(Vector, Addresses, Alignment),
                           B.CreateGEP(Vector, Found.Buffer, Index), Alignment);
    });
  }
}

void KernelBuilder::copyScratchBack(Value *Lane) {
  for (auto [Array, Found] : zip(P.Arrays.All, Checks.Arrays)) {
    if (Array.Where != Placement::Scratch)
      continue;
    Type *Element = B.getIntNTy(8 * Array.ElementBytes);
    Value *Original = B.CreateIntToPtr(Found.Begin, B.getPtrTy());
    Value *Copy = B.CreateGEP(Element, Found.Buffer, Lane);
    forEachElement(Array, Found, [&](Value *Index) {
      Value *IsWritten =
          B.CreateLoad(B.getInt8Ty(), B.CreatePtrAdd(Found.WrittenMap, Index));
      F.emitGuarded(B.CreateIsNotNull(IsWritten), [&] {
        Value *Last = B.CreateLoad(
            Element, B.CreateGEP(Element, Copy,
                                 B.CreateMul(Index, F.getInt(P.Cost.Width))));
        return B.CreateAlignedStore(Last, B.CreateGEP(Element, Original, Index),
                                    Align(1));
      });
    });
  }
}

void KernelBuilder::commitErrno(Value *LaneCount) {
  auto *Errors = cast_or_null<AllocaInst>(Vectors.LaneErrors);
  if (!Errors)
    return;
  Value *Failed = B.CreateIsNotNull(F.loadVariable(Errors));
  F.emitUnlikely(B.CreateOrReduce(Failed), [&] {
    // A spare lane stands for the last iteration.
    F.emitCountedLoop(LaneCount, [&](Value *Lane) {
      Value *Error = B.CreateLoad(B.getInt32Ty(),
                                  B.CreateGEP(B.getInt32Ty(), Errors, Lane));
      F.emitGuarded(B.CreateIsNotNull(Error),
                    [&] { return B.CreateStore(Error, emitErrnoAddress(B)); });
    });
    B.CreateStore(Constant::getNullValue(Errors->getAllocatedType()), Errors);
  });
}

/// Returns whether another group follows.
Value *KernelBuilder::emitGroup() {
  Value *First = F.loadVariable(DoneCount);
  Group G{F, P, Vectors, Checks.Arrays, Arguments};
  for (unsigned Index : seq(P.Source.Inductions.size()))
    G.Arguments[Index] =
        emitAdvanced(B, Arguments[Index], First, getStep(Index));
  for (auto [Index, Variable] : enumerate(Carried))
    G.Arguments[P.It.getCarried(Index)->getArgNo()] = F.loadVariable(Variable);
  Value *Remaining = B.CreateSub(TripCount, First);
  G.IsFull = B.CreateICmpUGE(Remaining, F.getInt(P.Cost.Width));
  G.LaneCount = B.CreateBinaryIntrinsic(Intrinsic::umin, Remaining,
                                        F.getInt(P.Cost.Width));
  Value *Lanes = B.CreateStepVector(G.getVectorType(B.getInt32Ty()));
  Value *LastLane =
      B.CreateTrunc(B.CreateSub(G.LaneCount, F.getInt(1)), B.getInt32Ty());
  G.LaneIndices = B.CreateBinaryIntrinsic(Intrinsic::umin, Lanes,
                                          F.splatToMatch(LastLane, Lanes));
  G.Credit = Credit;
  G.HasConflict = F.createVariable(B.getFalse());

  unsigned EarlierCheckCount = pred_size(F.Fallback);
  SmallVector<Value *> Rows = loadRows(G, First);
  Checks.checkRows(Rows, G.LaneIndices, G.LaneCount);
  packArrays(G, First, Rows);
  VectorPart Vector(G);
  Vector.run();
  Value *CompleteCount = emitTail(G, Vector, Carried);
  commitErrno(B.CreateSelect(B.CreateICmpEQ(CompleteCount, G.LaneCount),
                             F.getInt(P.Cost.Width), CompleteCount));
  B.CreateStore(B.CreateAdd(First, CompleteCount), DoneCount);
  Value *Repeats =
      B.CreateAnd({B.CreateICmpSGE(B.CreateSub(Remaining, CompleteCount),
                                   F.getInt(P.MinLaneCount)),
                   B.CreateIsNotNeg(F.loadVariable(Credit)),
                   B.CreateNot(F.loadVariable(G.HasConflict))});
  // If the next group can fail a check, it loses the copies of this one.
  bool MayAbandon = pred_size(F.Fallback) > EarlierCheckCount;
  if (any_of(Checks.Arrays, std::mem_fn(&Bounds::WrittenMap)))
    F.emitGuarded(MayAbandon ? nullptr : B.CreateNot(Repeats), [&] {
      copyScratchBack(B.CreateSub(CompleteCount, F.getInt(1)));
      return nullptr;
    });
  return Repeats;
}

void KernelBuilder::emitReturn() {
  if (Heap) {
    Value *Block = F.loadVariable(Heap);
    F.emitGuarded(B.CreateIsNotNull(Block), [&] {
      return B.CreateCall(declareRelease(*F.Parent.getParent(), Opts), Block);
    });
  }
  for (auto [Variable, Result] :
       zip(Carried, ArrayRef(Arguments).take_back(Carried.size())))
    B.CreateStore(F.loadVariable(Variable), Result);
  B.CreateRet(F.loadVariable(DoneCount));
}

void KernelBuilder::run() {
  B.SetInsertPoint(F.Entry = F.createBlock("entry"));
  F.Fallback = F.createBlock("done");
  Vectors.AreCallsSimplified = true;
  Vectors.NeedsEachError = P.Sequential.mayStopEarly();
  DoneCount = F.createVariable(F.getInt(0));
  Credit =
      F.createVariable(F.getInt(tuning::MaxWastedIterations * P.MinLaneCount));
  for (unsigned Index : seq(P.Source.Carried.size()))
    Carried.push_back(
        F.createVariable(Arguments[P.It.getCarried(Index)->getArgNo()]));
  checkEnvironment();
  Checks.checkFootprints();
  allocateBuffers();
  Checks.checkScratchArrays();
  F.emitDoWhile([&] { return emitGroup(); });
  B.CreateBr(F.Fallback);
  B.SetInsertPoint(F.Fallback);
  emitReturn();
}

/// Turns the linearizer's variables and flags back into SSA values and
/// branches, before costlier passes see them.
static void cleanUp(Function &Kernel) {
  FunctionAnalysisManager Analyses;
  PassBuilder().registerFunctionAnalyses(Analyses);
  FunctionPassManager Passes;
  Passes.addPass(PromotePass());
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(ADCEPass());
  Passes.run(Kernel, Analyses);
}

Function *createKernel(const Plan &P, const Options &Opts) {
  Function &Body = P.It.getFunction();
  Type *Word = Type::getInt64Ty(Body.getContext());
  SmallVector<Type *> Parameters{Word};
  append_range(Parameters, Body.getFunctionType()->params());
  // Returning an aggregate would keep LLVM from inlining the caller into a
  // function with other target features.
  Parameters.append(P.Source.Carried.size(),
                    PointerType::get(Body.getContext(), 0));
  Function *Kernel =
      Function::Create(FunctionType::get(Word, Parameters, false),
                       GlobalValue::InternalLinkage, "", Body.getParent());
  scope_exit EraseKernel([&] { Kernel->eraseFromParent(); });
  Kernel->addFnAttrs(
      AttrBuilder(Body.getContext(), Body.getAttributes().getFnAttrs()));
  for (Attribute::AttrKind Kind :
       {Attribute::AlwaysInline, Attribute::InlineHint, Attribute::AllocSize,
        Attribute::AllocKind, Attribute::Speculatable})
    Kernel->removeFnAttr(Kind);
  Kernel->addFnAttr(Attribute::NoInline);
  Kernel->addFnAttr(KernelAttribute);
  // LLVM has yet to vectorize the loops of a tail.
  if (none_of(P.Shapes.Order.Loops,
              [&](const Loop *L) { return P.Sequential.contains(*L); }))
    Kernel->addFnAttr(ScheduledMarker);
  Kernel->addFnAttr("min-legal-vector-width", utostr(P.Target.VectorBits));
  Kernel->setSection(P.Source.L.getHeader()->getParent()->getSection());
  KernelBuilder(*Kernel, P, Opts).run();
  stripDebugInfo(*Kernel);

  std::string Message;
  raw_string_ostream Out(Message);
  if (verifyFunction(*Kernel, &Out))
    throwRejection(makeInternalError(StringRef(Message).split('\n').first));
  cleanUp(*Kernel);
  EraseKernel.release();
  return Kernel;
}

} // namespace tessera::spmd
