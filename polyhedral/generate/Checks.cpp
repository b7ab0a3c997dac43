#include "polyhedral/generate/Checks.h"
#include "polyhedral/generate/Loops.h"
#include "polyhedral/generate/Runtime.h"
#include "polyhedral/support/Calls.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

static Value *
emitAnyCheckPasses(CodeGenContext &F,
                   ArrayRef<std::pair<Box, const MinIterationCheck *>> Checks) {
  IRBuilder<> &B = F.B;
  Value *AnyPasses = B.getFalse();
  for (const auto &[Iterations, Check] : Checks) {
    int64_t MinIterations = Check->MinCount;
    Value *IterationCount = F.getInt(1);
    Value *TripCountsInRange = B.getTrue();
    Value *IsSufficient = B.getInt1(!Check->SufficientTripCounts.empty());
    for (auto [Dim, Bounds] : enumerate(Iterations.Ranges)) {
      Value *Length = B.CreateAdd(
          B.CreateSub(F.evaluate(Bounds.High), F.evaluate(Bounds.Low)),
          F.getInt(1));
      if (Dim < Check->MinTripCounts.size())
        TripCountsInRange = B.CreateAnd(
            B.CreateICmpSGE(Length, F.getInt(Check->MinTripCounts[Dim])),
            TripCountsInRange);
      if (Check->MaxTripCount && Check->MaxTripCount->first == Dim)
        TripCountsInRange = B.CreateAnd(
            B.CreateICmpSLE(Length, F.getInt(Check->MaxTripCount->second)),
            TripCountsInRange);
      if (Dim < Check->SufficientTripCounts.size())
        IsSufficient = B.CreateAnd(
            B.CreateICmpSGE(Length, F.getInt(Check->SufficientTripCounts[Dim])),
            IsSufficient);
      // Each factor is capped, so the product cannot overflow.
      Length = B.CreateBinaryIntrinsic(Intrinsic::umin, Length,
                                       F.getInt(MinIterations));
      IterationCount = B.CreateBinaryIntrinsic(
          Intrinsic::umin, B.CreateMul(IterationCount, Length),
          F.getInt(MinIterations));
    }
    AnyPasses = B.CreateOr(
        B.CreateAnd(
            B.CreateOr(B.CreateICmpEQ(IterationCount, F.getInt(MinIterations)),
                       IsSufficient),
            TripCountsInRange),
        AnyPasses);
  }
  return AnyPasses;
}

Value *emitMinIterationChecks(CodeGenContext &F,
                              const MinIterationChecks &CheckLists) {
  Value *AllPass = F.B.getTrue();
  for (const auto &Checks : CheckLists)
    AllPass = F.B.CreateAnd(emitAnyCheckPasses(F, Checks), AllPass);
  return AllPass;
}

namespace {

/// The byte range [`Low`, `High`) that the nest accesses.
struct Span {
  Value *Low = nullptr;
  Value *High = nullptr;
  bool Written = false;
  /// The underlying object, if known.
  const Value *Object = nullptr;
  /// For a jagged array, `Low` and `High` are offsets from each of the `Count`
  /// pointers at `Table`.
  Value *Table = nullptr;
  Value *Count = nullptr;
  Value *Stride = nullptr;
  /// Alternatively, the row pointers are in this two-dimensional pointer array,
  /// whose outer subscript takes `Count` values starting at `First`.
  std::optional<ArrayId> Tables;
  Value *First = nullptr;
  /// For a flat array: the strides between its rows, and the bytes from the
  /// start to the end of a row.
  SmallVector<Value *, 2> RowStrides;
  Value *RowBytes = nullptr;
};

/// The fields of `struct tessera_span` in the runtime.
constexpr unsigned SpanFields = 6;
/// Further pairs of matrices must have disjoint spans, which bounds the code.
constexpr size_t MaxBlockPairs = 6;

class MemoryCheckEmitter {
public:
  explicit MemoryCheckEmitter(CodeGenContext &F) : F(F), B(F.B) {}
  void emit();
  void emitNoWrapCheck(size_t Index);

private:
  Value *extendTo128(Value *V) { return B.CreateSExt(V, B.getInt128Ty()); }
  Value *extendTo128(int64_t Number) { return extendTo128(F.getInt(Number)); }
  std::pair<Value *, Value *> emitOffsetRange(ArrayRef<Range> Ranges,
                                              ArrayRef<Value *> Strides);
  void emitCheckIf(const Expr &IsNonEmpty, Value *Condition);
  void emitInjectivityCheck(ArrayId Id, ArrayRef<Range> Ranges,
                            ArrayRef<Value *> Strides);
  Span emitArraySpan(ArrayId Id);
  void emitAliasChecks(ArrayRef<Span> Spans);
  void storeSpan(const Span &S, Value *List, Value *ListIndex);
  void storeTableSpans(Span S, Value *List, Value *ListIndex);
  void emitJaggedAliasChecks(ArrayRef<Span> Spans);
  void emitFlatAliasChecks(ArrayRef<Span> Spans);
  void inspectRows(const std::map<ArrayId, Span> &ArraySpans,
                   ArrayRef<Span> Spans);
  Span inspectIndirectReads(const InspectorLoop &Reads);
  Span getScalarSpan(Value *Address, Type *T, bool Written);
  Value *areDisjoint(const Span &A, const Span &Other);
  Value *areColumnsDisjoint(const Span &A, const Span &Other);

  CodeGenContext &F;
  IRBuilder<> &B;
};

} // namespace

/// Returns the minimum and maximum sum of subscripts times `Strides`, in 128
/// bits.
std::pair<Value *, Value *>
MemoryCheckEmitter::emitOffsetRange(ArrayRef<Range> Ranges,
                                    ArrayRef<Value *> Strides) {
  Value *Low = extendTo128(int64_t{0});
  Value *High = Low;
  for (auto [Bounds, Stride] : zip_equal(Ranges, Strides)) {
    Value *First = F.evaluate(Bounds.Low);
    Value *Last = F.evaluate(Bounds.High);
    Value *IsNegative = B.CreateICmpSLT(Stride, F.getInt(0));
    Low = B.CreateAdd(
        Low, B.CreateMul(extendTo128(B.CreateSelect(IsNegative, Last, First)),
                         extendTo128(Stride)));
    High = B.CreateAdd(
        High, B.CreateMul(extendTo128(B.CreateSelect(IsNegative, First, Last)),
                          extendTo128(Stride)));
  }
  return {Low, High};
}

void MemoryCheckEmitter::emitCheckIf(const Expr &IsNonEmpty, Value *Condition) {
  F.emitCheck(
      B.CreateLogicalOr(B.CreateNot(F.evaluate(IsNonEmpty)), Condition));
}

/// Distinct subscripts address distinct bytes if each stride is at least the
/// range that the smaller strides cover.
void MemoryCheckEmitter::emitInjectivityCheck(ArrayId Id,
                                              ArrayRef<Range> Ranges,
                                              ArrayRef<Value *> Strides) {
  SmallVector<Value *> AbsStrides;
  SmallVector<Value *> CoveredBytes;
  SmallVector<Value *> Varies;
  for (auto [Bounds, Stride] : zip(Ranges, Strides)) {
    Value *Length =
        B.CreateSub(F.evaluate(Bounds.High), F.evaluate(Bounds.Low));
    AbsStrides.push_back(
        B.CreateSelect(B.CreateIsNeg(Stride), B.CreateNeg(Stride), Stride));
    CoveredBytes.push_back(B.CreateMul(Length, AbsStrides.back()));
    Varies.push_back(B.CreateIsNotNull(Length));
  }
  Value *Distinct = B.getTrue();
  size_t Last = Ranges.size() - 1;
  for (size_t Dim = 0; Dim < Last; ++Dim) {
    // The last dimension is treated as innermost, regardless of its stride.
    Value *InnerBytes =
        B.CreateAdd(CoveredBytes[Last], F.getInt(F.N.Arrays[Id].ElementBytes));
    for (size_t Other = 0; Other < Last; ++Other)
      if (Other != Dim)
        InnerBytes = B.CreateAdd(
            InnerBytes,
            B.CreateSelect(B.CreateICmpULE(AbsStrides[Other], AbsStrides[Dim]),
                           CoveredBytes[Other], F.getInt(0)));
    Distinct =
        B.CreateAnd(B.CreateOr(B.CreateNot(Varies[Dim]),
                               B.CreateICmpULE(InnerBytes, AbsStrides[Dim])),
                    Distinct);
  }
  emitCheckIf(F.Lowered.Extents.at(Id).IsNonEmpty, Distinct);
}

Span MemoryCheckEmitter::emitArraySpan(ArrayId Id) {
  const Array &A = F.N.Arrays[Id];
  const Box &Extent = F.Lowered.Extents.at(Id);
  bool IsJagged = A.Kind == Array::Jagged;
  size_t Levels = IsJagged ? F.N.Arrays[A.PointerArray].Strides.size() : 0;
  ArrayRef<Range> Ranges = ArrayRef(Extent.Ranges).drop_front(Levels);
  ArrayRef<Value *> Strides = ArrayRef(F.Arrays[Id].Strides).drop_front(Levels);

  auto [Low, High] = emitOffsetRange(Ranges, Strides);
  emitCheckIf(
      Extent.IsNonEmpty,
      B.CreateAnd(B.CreateICmpSGT(Low, extendTo128(-(int64_t{1} << 60))),
                  B.CreateICmpSLT(High, extendTo128(int64_t{1} << 60))));
  if (A.Written)
    emitInjectivityCheck(Id, Ranges, Strides);

  Value *IsNonEmpty = F.evaluate(Extent.IsNonEmpty);
  Value *Origin = A.Kind != Array::Memory
                      ? F.getInt(A.Offset)
                      : B.CreatePtrToInt(F.Arrays[Id].Origin, B.getInt64Ty());
  auto GetBound = [&](Value *Offset, int64_t ExtraBytes) {
    Value *Address = B.CreateAdd(Origin, B.CreateTrunc(Offset, B.getInt64Ty()));
    return B.CreateSelect(
        IsNonEmpty, B.CreateAdd(Address, F.getInt(ExtraBytes)), F.getInt(0));
  };
  Span Result{GetBound(Low, 0), GetBound(High, A.ElementBytes), A.Written};
  if (!IsJagged) {
    Result.Object = getUnderlyingObject(A.Base);
    if (A.Kind == Array::Memory && Strides.size() > 1) {
      auto [First, Last] =
          emitOffsetRange(Ranges.take_back(), Strides.take_back());
      append_range(Result.RowStrides, Strides.drop_back());
      Result.RowBytes =
          B.CreateAdd(B.CreateTrunc(B.CreateSub(Last, First), B.getInt64Ty()),
                      F.getInt(A.ElementBytes));
    }
    return Result;
  }
  const Range &Rows = Extent.Ranges.front();
  const ArrayStorage &Table = F.Arrays[A.PointerArray];
  Value *First = F.evaluate(Rows.Low);
  Result.Stride = Table.Strides.back();
  if (Levels == 1) {
    Result.Table =
        B.CreatePtrAdd(Table.Origin, B.CreateMul(First, Result.Stride));
  } else {
    Result.Tables = A.PointerArray;
    Result.First = First;
  }
  Result.Count = B.CreateSelect(
      IsNonEmpty,
      B.CreateAdd(B.CreateSub(F.evaluate(Rows.High), First), F.getInt(1)),
      F.getInt(0));
  return Result;
}

static bool isKnownNoAlias(const Span &A, const Span &B) {
  if (!A.Written && !B.Written)
    return true;
  if (!A.Object || !B.Object || A.Object == B.Object)
    return false;
  auto Excludes = [](const Value *Object, const Value *Other) {
    return isIdentifiedFunctionLocal(Object) && isa<Argument>(Other);
  };
  return (isIdentifiedObject(A.Object) && isIdentifiedObject(B.Object)) ||
         Excludes(A.Object, B.Object) || Excludes(B.Object, A.Object);
}

void MemoryCheckEmitter::storeSpan(const Span &S, Value *List,
                                   Value *ListIndex) {
  std::array<Value *, SpanFields> Fields{
      S.Table ? S.Table : ConstantPointerNull::get(B.getPtrTy()),
      S.Table ? S.Count : F.getInt(1),
      S.Table ? S.Stride : F.getInt(0),
      S.Low,
      S.High,
      F.getInt(S.Written)};
  for (auto [Index, Field] : enumerate(Fields))
    B.CreateStore(Field, B.CreateGEP(ArrayType::get(B.getInt64Ty(), SpanFields),
                                     List, {ListIndex, B.getInt64(Index)}));
}

/// { [subscripts] } of the array `Id` that the nest accesses.
static isl::set getAccessedElements(const Nest &N, ArrayId Id) {
  isl::set AllPass = isl::set::empty(N.getSpace(N.Arrays[Id].Strides.size()));
  for (const ConstStatementPath &P : collectStatements(N.Root))
    for (const Operation &Op : P.Stmt->Ops)
      if (Op.Element && Op.Element->Array == Id)
        AllPass =
            AllPass.unite(P.Stmt->getAccessRelation(Op).range()).coalesce();
  return AllPass.gist_params(N.Assumed).coalesce();
}

/// Stores a span for each inner pointer array. Their lengths may differ, so
/// each span covers only the range of entries that the nest reads.
void MemoryCheckEmitter::storeTableSpans(Span S, Value *List,
                                         Value *ListIndex) {
  const Array &Tables = F.N.Arrays[*S.Tables];
  isl::set Entries =
      computeExplicitDivisions(getAccessedElements(F.N, *S.Tables));
  Expr IsNonEmpty = toExpr(projectOntoPrefix(Entries, 1).coalesce());
  Range Inner = computeLastDimBounds(Entries);

  BasicBlock *From = B.GetInsertBlock();
  BasicBlock *Header = F.createBlock("tables");
  BasicBlock *Body = F.createBlock("table");
  BasicBlock *Done = F.createBlock("listed");
  B.CreateBr(Header);
  B.SetInsertPoint(Header);
  PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
  Index->addIncoming(F.getInt(0), From);
  B.CreateCondBr(B.CreateICmpSLT(Index, S.Count), Body, Done);

  B.SetInsertPoint(Body);
  Value *Outer = B.CreateAdd(S.First, Index);
  Value *IsUsed = F.evaluate(IsNonEmpty, Outer);
  Value *Low = F.evaluate(Inner.Low, Outer);
  Value *Last = B.CreateSub(F.evaluate(Inner.High, Outer), Low);
  S.Count = B.CreateSelect(IsUsed, B.CreateAdd(Last, F.getInt(1)), F.getInt(0));
  bool IsFlat = Tables.Kind == Array::Memory;
  const ArrayStorage &Top = F.Arrays[IsFlat ? *S.Tables : Tables.PointerArray];
  S.Table = F.emitGuarded(IsUsed, [&] {
    Value *Start =
        B.CreatePtrAdd(Top.Origin, B.CreateMul(Outer, Top.Strides.front()));
    if (!IsFlat)
      Start = B.CreatePtrAdd(B.CreateAlignedLoad(B.getPtrTy(), Start, Align(1)),
                             F.getInt(Tables.Offset));
    return B.CreatePtrAdd(Start, B.CreateMul(Low, S.Stride));
  });
  storeSpan(S, List, B.CreateAdd(ListIndex, Index));
  Index->addIncoming(B.CreateAdd(Index, F.getInt(1)), B.GetInsertBlock());
  B.CreateBr(Header);
  B.SetInsertPoint(Done);
}

void MemoryCheckEmitter::emitJaggedAliasChecks(ArrayRef<Span> Spans) {
  Module &M = *F.R.getFunction().getParent();
  FunctionCallee Allocate = declareAllocate(M, F.Opts);
  FunctionCallee Release = declareRelease(M, F.Opts);
  SmallVector<Value *> Starts{F.getInt(0)};
  for (const Span &S : Spans)
    Starts.push_back(
        B.CreateAdd(Starts.back(), S.Tables ? S.Count : F.getInt(1)));

  bool OnHeap =
      any_of(Spans, [](const Span &S) { return S.Tables.has_value(); });
  Value *List = nullptr;
  if (OnHeap) {
    // An allocation's size is a multiple of its alignment.
    constexpr int64_t Bytes = SpanFields * sizeof(int64_t);
    List = B.CreateCall(
        Allocate, {B.CreateMul(Starts.back(), F.getInt(Bytes)), F.getInt(16)});
    F.emitCheck(B.CreateIsNotNull(List));
  } else {
    List = F.createAlloca(
        ArrayType::get(B.getInt64Ty(), SpanFields * Spans.size()));
  }
  for (auto [S, ListIndex] : zip(Spans, Starts))
    if (S.Tables)
      storeTableSpans(S, List, ListIndex);
    else
      storeSpan(S, List, ListIndex);
  Value *Disjoint = B.CreateCall(
      declareAreSpansDisjoint(M),
      {List, Starts.back(), Allocate.getCallee(), Release.getCallee()});
  if (OnHeap)
    B.CreateCall(Release, List);
  F.emitCheck(B.CreateIsNotNull(Disjoint));
}

Value *MemoryCheckEmitter::areDisjoint(const Span &A, const Span &Other) {
  return B.CreateOr(B.CreateICmpULE(A.High, Other.Low),
                    B.CreateICmpULE(Other.High, A.Low));
}

/// Whether two blocks of one matrix lie in different columns: all their rows
/// start at multiples of one stride, and are disjoint modulo that stride.
Value *MemoryCheckEmitter::areColumnsDisjoint(const Span &A,
                                              const Span &Other) {
  Value *Stride = B.CreateBinaryIntrinsic(Intrinsic::smax, A.RowStrides.back(),
                                          F.getInt(1));
  auto GetColumn = [&](Value *Address) {
    return B.CreateURem(Address, Stride);
  };
  Value *Distance = GetColumn(
      B.CreateSub(B.CreateAdd(GetColumn(Other.Low), Stride), GetColumn(A.Low)));
  Value *Disjoint = B.CreateAnd(
      B.CreateICmpULE(A.RowBytes, Distance),
      B.CreateICmpULE(Other.RowBytes, B.CreateSub(Stride, Distance)));
  for (Value *RowStride : concat<Value *const>(A.RowStrides, Other.RowStrides))
    Disjoint =
        B.CreateAnd(Disjoint, B.CreateIsNull(B.CreateSRem(RowStride, Stride)));
  return Disjoint;
}

void MemoryCheckEmitter::emitFlatAliasChecks(ArrayRef<Span> Spans) {
  SmallVector<std::tuple<const Span *, const Span *, Value *>> BlockPairs;
  Value *Disjoint = B.getTrue();
  Value *BlocksApart = B.getTrue();
  for (auto [Index, A] : enumerate(Spans))
    for (const Span &Other : Spans.take_front(Index)) {
      if (A.Count || Other.Count || isKnownNoAlias(A, Other))
        continue;
      Value *Apart = areDisjoint(A, Other);
      bool AreBlocks =
          A.RowBytes && Other.RowBytes && BlockPairs.size() < MaxBlockPairs;
      if (AreBlocks)
        BlockPairs.emplace_back(&A, &Other, Apart);
      Value *&All = AreBlocks ? BlocksApart : Disjoint;
      All = B.CreateAnd(Apart, All);
    }
  F.emitCheck(Disjoint);
  if (BlockPairs.empty())
    return;
  // The divisions are left to the calls that need them.
  F.emitGuarded(B.CreateNot(BlocksApart), [&] {
    for (auto [A, Other, Apart] : BlockPairs)
      F.emitCheck(B.CreateOr(Apart, areColumnsDisjoint(*A, *Other)));
    return nullptr;
  });
}

void MemoryCheckEmitter::emitAliasChecks(ArrayRef<Span> Spans) {
  if (any_of(Spans, [](const Span &S) { return S.Count; }))
    emitJaggedAliasChecks(Spans);
  else
    emitFlatAliasChecks(Spans);
}

Span MemoryCheckEmitter::getScalarSpan(Value *Address, Type *T, bool Written) {
  Value *Low = B.CreatePtrToInt(Address, B.getInt64Ty());
  return {Low, B.CreateAdd(Low, B.getInt64(F.N.Layout->getTypeStoreSize(T))),
          Written};
}

/// Fails at the first written row that overlaps a read-only span. Up to that
/// row, the source reads the same row pointers.
void MemoryCheckEmitter::inspectRows(const std::map<ArrayId, Span> &ArraySpans,
                                     ArrayRef<Span> Spans) {
  F.InspectAddress = [&](const Operation &Access, Value *Row) {
    const Span &Offsets = ArraySpans.at(Access.Element->Array);
    Value *Start = B.CreatePtrToInt(Row, B.getInt64Ty());
    Span Written{B.CreateAdd(Start, Offsets.Low),
                 B.CreateAdd(Start, Offsets.High)};
    Value *Disjoint = B.getTrue();
    for (const Span &Other : Spans)
      if (!Other.Count && !Other.Written)
        Disjoint = B.CreateAnd(areDisjoint(Written, Other), Disjoint);
    F.emitCheck(Disjoint);
  };
  emitLoops(F, F.Lowered.RowInspector);
}

Span MemoryCheckEmitter::inspectIndirectReads(const InspectorLoop &Reads) {
  // A pointer without its subscripts may be negative.
  Value *Low = F.createAlloca(B.getInt64Ty());
  Value *High = F.createAlloca(B.getInt64Ty());
  B.CreateStore(F.getInt(INT64_MAX), Low);
  B.CreateStore(F.getInt(INT64_MIN), High);
  F.InspectAddress = [&](const Operation &, Value *Pointer) {
    for (auto [Extreme, Slot] :
         {std::pair(Intrinsic::smin, Low), {Intrinsic::smax, High}})
      B.CreateStore(
          B.CreateBinaryIntrinsic(Extreme, B.CreateLoad(B.getInt64Ty(), Slot),
                                  B.CreatePtrToInt(Pointer, B.getInt64Ty())),
          Slot);
  };
  emitLoops(F, Reads.Loops);
  Span Result = emitArraySpan(Reads.Array);
  Low = B.CreateLoad(B.getInt64Ty(), Low);
  High = B.CreateLoad(B.getInt64Ty(), High);
  Value *IsRead = B.CreateICmpSLE(Low, High);
  Result.Low = B.CreateSelect(
      IsRead,
      B.CreateBinaryIntrinsic(
          Intrinsic::smax,
          B.CreateBinaryIntrinsic(Intrinsic::sadd_sat, Result.Low, Low),
          F.getInt(0)),
      F.getInt(0));
  Result.High = B.CreateSelect(
      IsRead, B.CreateBinaryIntrinsic(Intrinsic::sadd_sat, Result.High, High),
      F.getInt(0));
  return Result;
}

void MemoryCheckEmitter::emitNoWrapCheck(size_t Index) {
  const NoWrapAssumption &Flat = F.N.NoWrapAssumptions[Index];
  const Box &Extent = F.Lowered.NoWrapRanges[Index];
  SmallVector<Value *> Strides;
  for (const Polynomial &Stride : Flat.Strides)
    Strides.push_back(F.evaluate(Stride));
  auto [Low, High] = emitOffsetRange(Extent.Ranges, Strides);
  emitCheckIf(Extent.IsNonEmpty,
              B.CreateAnd(B.CreateICmpSGE(Low, extendTo128(Flat.Low)),
                          B.CreateICmpSLE(High, extendTo128(Flat.High))));
}

void MemoryCheckEmitter::emit() {
  for (size_t Index :
       seq(F.Lowered.EarlyNoWrapCount, F.N.NoWrapAssumptions.size()))
    emitNoWrapCheck(Index);
  if (F.N.ConservativeMemoryReason)
    return;

  std::vector<Span> Spans;
  std::map<ArrayId, Span> ArraySpans;
  for (ArrayId Id : make_first_range(F.Lowered.Extents))
    if (F.N.Arrays[Id].Kind <= Array::Jagged)
      Spans.push_back(ArraySpans[Id] = emitArraySpan(Id));
  for (const HoistedInstruction &H : F.N.Hoists)
    if (auto *Load = dyn_cast<LoadInst>(H.Source)) {
      Spans.push_back(getScalarSpan(F.getInvariant(Load->getPointerOperand()),
                                    Load->getType(), /*Written=*/false));
      Spans.back().Object = getUnderlyingObject(Load->getPointerOperand());
    }
  if (F.N.SetsErrno)
    Spans.push_back(
        getScalarSpan(emitErrnoAddress(B), B.getInt32Ty(), /*Written=*/true));
  // Pointer arrays are read only after checking that no store can change their
  // addresses and extents.
  emitFlatAliasChecks(Spans);
  emitLoops(F, F.Lowered.CheckInspector);
  inspectRows(ArraySpans, Spans);
  if (any_of(Spans, [](const Span &S) { return S.Count; }))
    emitJaggedAliasChecks(Spans);

  for (const InspectorLoop &Inspector : F.Lowered.PredicateInspectors) {
    Value *Flag = F.Arrays[Inspector.Array].Origin =
        F.createAlloca(B.getInt8Ty());
    B.CreateStore(B.getInt8(0), Flag);
    emitLoops(F, Inspector.Loops);
    F.emitCheck(B.CreateIsNull(B.CreateLoad(B.getInt8Ty(), Flag)));
  }

  // An inspector loop reads indices, which the preceding checks have proved
  // invariant.
  erase_if(Spans, [](const Span &S) { return !S.Written; });
  for (const InspectorLoop &S : F.Lowered.IndirectReadInspectors) {
    Span Reads{.Object = F.N.Arrays[S.Array].Base};
    if (all_of(Spans, [&](const Span &W) { return isKnownNoAlias(W, Reads); }))
      continue;
    Spans.push_back(inspectIndirectReads(S));
    emitAliasChecks(Spans);
    Spans.pop_back();
  }
}

void emitSizeChecks(CodeGenContext &F) {
  size_t TestedCount = 0;
  for (auto [H, Guard] : zip(F.N.Hoists, F.Lowered.HoistGuards)) {
    for (; TestedCount < H.AssumptionCount; ++TestedCount)
      MemoryCheckEmitter(F).emitNoWrapCheck(TestedCount);
    F.emitCheck(F.evaluate(Guard));
    for (auto [Condition, IfTrue] : H.PathConditions) {
      Value *Predicate = F.B.CreateFreeze(F.emitFirstIterationValue(Condition));
      F.emitCheck(IfTrue ? Predicate : F.B.CreateNot(Predicate));
    }
    F.hoist(*H.Source);
  }
  // A small nest pays only for this test.
  F.emitCheck(emitMinIterationChecks(F, F.Lowered.KernelChecks));
  for (const std::string &Name : F.Lowered.BoundedParameters)
    F.getParameter(Name);
  // Only the caller can know the size of an object.
  for (auto [Symbol, P] : enumerate(F.N.Parameters))
    if (P.Property == Parameter::ObjectSize)
      F.getParameter(Symbol);
  F.emitCheck(F.evaluate(F.Lowered.Assumptions));
}

void emitMemoryChecks(CodeGenContext &F) { MemoryCheckEmitter(F).emit(); }

} // namespace tessera
