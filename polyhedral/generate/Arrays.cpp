#include "polyhedral/generate/Arrays.h"
#include "polyhedral/generate/Runtime.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace tessera {

/// The total size of a kernel's stack buffers is at most this multiple of the
/// limit for one buffer.
static constexpr int64_t StackLimitFactor = 4;
/// Buffers that no directive requested take at most `MaxBytesPerThread` for
/// each thread, or `MaxBytesPerElement` for each element of their largest
/// extent if that is more.
static constexpr int64_t MaxBytesPerThread = (16 << 20) - (64 << 10);
static constexpr int64_t MaxBytesPerElement = 4096;
/// Exceeds any address space, and sums of such sizes cannot overflow.
static constexpr int64_t MaxBufferBytes = int64_t{1} << 52;

void emitArrayAddresses(CodeGenContext &F) {
  MDBuilder Metadata(F.B.getContext());
  MDNode *Domain = Metadata.createAnonymousAliasScopeDomain("tessera");
  SmallVector<llvm::Metadata *> Scopes;
  for (const Array &A : F.N.Arrays)
    Scopes.push_back(Metadata.createAnonymousAliasScope(Domain, A.Name));

  for (auto [Id, A, S] : enumerate(F.N.Arrays, F.Arrays)) {
    if (A.Kind == Array::Memory)
      S.Origin = F.B.CreatePtrAdd(F.getInvariant(A.Base), F.getInt(A.Offset));
    for (const Polynomial &Stride : A.Strides)
      S.Strides.push_back(F.evaluate(Stride));

    SmallVector<llvm::Metadata *> Others;
    for (auto [OtherId, Other] : enumerate(F.N.Arrays))
      if (OtherId != Id && (A.Written || Other.Written) &&
          (Other.isProgramMemory() || F.Lowered.Extents.contains(OtherId)))
        Others.push_back(Scopes[OtherId]);
    S.Scope = MDNode::get(F.B.getContext(), Scopes[Id]);
    S.NoAliasScopes = MDNode::get(F.B.getContext(), Others);
  }
}

namespace {

struct Buffer {
  ArrayId Id;
  Align Alignment;
  /// The offset from the buffer's start to the element with all-zero
  /// subscripts.
  Value *Offset = nullptr;
  /// Padded to the alignment, for all threads.
  Value *Bytes = nullptr;
  Value *MaxExtent = nullptr;
  Value *OnStack = nullptr;
  Value *Stack = nullptr;
  Value *HeapOffset = nullptr;
};

} // namespace

static Value *roundUp(CodeGenContext &F, Value *Bytes, Align Alignment) {
  return F.B.CreateAnd(
      F.B.CreateAdd(Bytes, F.B.getInt64(Alignment.value() - 1)),
      F.B.getInt64(-Alignment.value()));
}

static Value *emitCheckedProduct(CodeGenContext &F, Value *Left, Value *Right) {
  IRBuilder<> &B = F.B;
  Value *Product = B.CreateMul(B.CreateZExt(Left, B.getInt128Ty()),
                               B.CreateZExt(Right, B.getInt128Ty()));
  F.emitCheck(B.CreateICmpULE(Product, B.getIntN(128, MaxBufferBytes)));
  return B.CreateTrunc(Product, B.getInt64Ty());
}

static Buffer emitBufferSize(CodeGenContext &F, ArrayId Id) {
  IRBuilder<> &B = F.B;
  const Array &A = F.N.Arrays[Id];
  const Box &Extent = F.Lowered.Extents.at(Id);
  ArrayStorage &S = F.Arrays[Id];
  const DataLayout &Layout = F.R.getFunction().getDataLayout();
  Buffer Result{
      Id,
      std::max(Align(std::max<uint64_t>(A.Alignment, tuning::CacheLineBytes)),
               Layout.getABITypeAlign(A.ElementType)),
      F.getInt(0), B.getInt64(Layout.getTypeAllocSize(A.ElementType)),
      F.getInt(0)};

  Value *IsNonEmpty = F.evaluate(Extent.IsNonEmpty);
  S.Strides.resize(Extent.Ranges.size());
  for (auto [Bounds, Stride] :
       zip(reverse(Extent.Ranges), reverse(S.Strides))) {
    Stride = Result.Bytes;
    Value *First = F.evaluate(Bounds.Low);
    Value *Length =
        B.CreateAdd(B.CreateSub(F.evaluate(Bounds.High), First), F.getInt(1));
    if (!isa<Constant>(Length))
      Length = B.CreateSelect(IsNonEmpty, Length, F.getInt(0));
    Result.Offset = B.CreateSub(Result.Offset, B.CreateMul(First, Stride));
    Result.Bytes = emitCheckedProduct(F, Stride, Length);
    Result.MaxExtent =
        B.CreateBinaryIntrinsic(Intrinsic::umax, Result.MaxExtent, Length);
  }
  return Result;
}

/// Whether the loop that updates the buffer also initializes it, in its first
/// iteration. LLVM may then move arithmetic above that test, where stale memory
/// could be a signalling NaN.
static bool isInitializedInUpdateLoop(const Nest &N, ArrayId Id) {
  if (!N.Arrays[Id].ElementType->isFloatingPointTy())
    return false;
  std::vector<ConstStatementPath> Paths = collectStatements(N.Root);
  return any_of(Paths, [&](const ConstStatementPath &First) {
    const Operation &Store = First.Stmt->getEffect();
    return Store.Element->Array == Id &&
           First.Stmt->Ops[Store.Operands[0]].Kind == Operation::Invariant &&
           any_of(Paths, [&](const ConstStatementPath &Update) {
             return Update.Loops == First.Loops &&
                    any_of(Update.Stmt->Ops,
                           [&](const Operation &Op) {
                             return Op.Kind == Operation::Load &&
                                    Op.Element->Array == Id;
                           }) &&
                    !Update.Stmt->Domain.is_subset(First.Stmt->Domain);
           });
  });
}

/// Allocates scalars and small buffers in the stack frame regardless of the
/// stack limit, so that LLVM can promote them to registers.
static bool tryAllocateInFrame(CodeGenContext &F, const Buffer &Buf) {
  constexpr uint64_t MaxFrameBytes = 256;
  const Array &A = F.N.Arrays[Buf.Id];
  auto *Bytes = dyn_cast<ConstantInt>(Buf.Bytes);
  if (A.IsPacked || !Bytes || Bytes->getZExtValue() > MaxFrameBytes)
    return false;
  ArrayStorage &S = F.Arrays[Buf.Id];
  S.StackSlot =
      F.createAlloca(ArrayType::get(F.B.getInt8Ty(), Bytes->getZExtValue()));
  S.StackSlot->setAlignment(
      F.R.getFunction().getDataLayout().getABITypeAlign(A.ElementType));
  if (isInitializedInUpdateLoop(F.N, Buf.Id))
    F.B.CreateMemSet(S.StackSlot, F.B.getInt8(0), Bytes, MaybeAlign());
  S.StackSlotOffset = Buf.Offset;
  S.Origin = F.B.CreatePtrAdd(S.StackSlot, Buf.Offset);
  return true;
}

/// Falls back to the original loops at sizes where a buffer grows
/// quadratically.
static void requireBoundedMemory(CodeGenContext &F, ArrayRef<Buffer> Buffers) {
  IRBuilder<> &B = F.B;
  Value *Bytes = F.getInt(0);
  Value *LinearBytes = F.getInt(0);
  for (const Buffer &Buf : Buffers)
    if (!F.N.Arrays[Buf.Id].IsRequested) {
      Bytes = B.CreateAdd(Bytes, Buf.Bytes);
      LinearBytes =
          B.CreateAdd(LinearBytes,
                      B.CreateMul(Buf.MaxExtent, F.getInt(MaxBytesPerElement)));
    }
  Value *Limit = B.CreateBinaryIntrinsic(Intrinsic::umax, LinearBytes,
                                         F.getInt(MaxBytesPerThread));
  F.emitCheck(B.CreateICmpULE(
      Bytes, F.ThreadCount ? B.CreateMul(Limit, F.ThreadCount) : Limit));
}

/// Computes the sizes of the buffers that are not promoted to registers.
static std::vector<Buffer> emitBufferSizes(CodeGenContext &F) {
  std::vector<Buffer> Buffers;
  for (ArrayId Id : make_first_range(F.Lowered.Extents)) {
    const Array &A = F.N.Arrays[Id];
    if (A.Kind != Array::Buffer)
      continue;
    Buffer Buf = emitBufferSize(F, Id);
    if (tryAllocateInFrame(F, Buf))
      continue;
    Buf.Bytes = roundUp(F, Buf.Bytes, Buf.Alignment);
    if (A.PerThread) {
      F.Arrays[Id].ThreadStride = Buf.Bytes;
      Buf.Bytes = emitCheckedProduct(F, Buf.Bytes, F.ThreadCount);
    }
    Buffers.push_back(Buf);
  }
  return Buffers;
}

Value *allocateBuffers(CodeGenContext &F) {
  IRBuilder<> &B = F.B;
  int64_t Limit = std::min(F.Opts.MaxStackBytes, MaxBufferBytes);
  std::vector<Buffer> Buffers = emitBufferSizes(F);
  if (!Buffers.empty() && !F.isMandatory())
    requireBoundedMemory(F, Buffers);
  Value *StackBytes = F.getInt(0);
  Value *HeapBytes = F.getInt(0);
  Align HeapAlignment;
  for (Buffer &Buf : Buffers) {
    const Array &A = F.N.Arrays[Buf.Id];
    Value *NewStackBytes = B.CreateAdd(StackBytes, Buf.Bytes);
    if (A.OnHeap || Limit < static_cast<int64_t>(Buf.Alignment.value()))
      Buf.OnStack = B.getInt1(Limit < 0 && !A.OnHeap);
    else
      Buf.OnStack = B.CreateAnd(
          B.CreateICmpULE(Buf.Bytes, F.getInt(Limit)),
          B.CreateICmpULE(NewStackBytes, F.getInt(StackLimitFactor * Limit)));
    if (Buf.OnStack != B.getFalse()) {
      StackBytes = B.CreateSelect(Buf.OnStack, NewStackBytes, StackBytes);
      AllocaInst *Stack = B.CreateAlloca(
          B.getInt8Ty(), B.CreateSelect(Buf.OnStack, Buf.Bytes, F.getInt(0)));
      Stack->setAlignment(Buf.Alignment);
      Buf.Stack = Stack;
    }
    if (Buf.OnStack != B.getTrue()) {
      Buf.HeapOffset = roundUp(F, HeapBytes, Buf.Alignment);
      HeapBytes = B.CreateSelect(Buf.OnStack, HeapBytes,
                                 B.CreateAdd(Buf.HeapOffset, Buf.Bytes));
      HeapAlignment = std::max(HeapAlignment, Buf.Alignment);
    }
  }

  Value *Heap = nullptr;
  if (HeapBytes != F.getInt(0)) {
    Value *Needed = B.CreateIsNotNull(HeapBytes);
    Heap = F.emitGuarded(Needed, [&] {
      return B.CreateCall(
          declareAllocate(*F.R.getFunction().getParent(), F.Opts),
          {HeapBytes, B.getInt64(HeapAlignment.value())});
    });
    F.emitCheck(B.CreateICmpEQ(B.CreateIsNotNull(Heap), Needed));
  }
  for (const Buffer &Buf : Buffers) {
    Value *Start = Buf.Stack;
    if (Buf.HeapOffset) {
      Value *InHeap = B.CreatePtrAdd(
          Heap ? Heap : ConstantPointerNull::get(B.getPtrTy()), Buf.HeapOffset);
      Start = Start ? B.CreateSelect(Buf.OnStack, Start, InHeap) : InHeap;
    }
    if (isInitializedInUpdateLoop(F.N, Buf.Id))
      B.CreateMemSet(Start, B.getInt8(0), Buf.Bytes, MaybeAlign());
    F.Arrays[Buf.Id].Origin = B.CreatePtrAdd(Start, Buf.Offset);
  }
  return Heap;
}

} // namespace tessera
