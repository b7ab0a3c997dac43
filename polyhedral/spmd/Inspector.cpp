#include "polyhedral/spmd/Inspector.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/generate/Runtime.h"
#include "polyhedral/spmd/Linearizer.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace tessera::spmd {

namespace {

/// Emits the predictable part of the first iteration.
class FirstIteration : public Linearizer {
public:
  using Visitor = function_ref<void(FirstIteration &, Instruction &)>;

  /// `Visit` is called after each instruction.
  FirstIteration(BlockBuilder &F, const Plan &P, ArrayRef<Value *> Arguments,
                 Visitor Visit)
      : Linearizer(F, P.Shapes, P.Shapes.Inspection), Scalars(F, P.Target),
        Visit(Visit) {
    for (auto [Parameter, Argument] : zip(P.It.getFunction().args(), Arguments))
      setValue(&Parameter, Argument);
  }
  ~FirstIteration() override = default;

private:
  Type *getEmittedType(const Value &V) const override {
    return !V.getType()->isVoidTy() && Shapes.isPredictable(&V) ? V.getType()
                                                                : nullptr;
  }
  void emitInstruction(Instruction &I) override {
    if (isa<AllocaInst>(I)) {
      setValue(&I, F.createAlloca(B.getInt8Ty()));
    } else if (!isa<PHINode>(I) && getEmittedType(I)) {
      SmallVector<Value *> Inputs;
      for (const Value *Operand : I.operand_values())
        Inputs.push_back(getValue(Operand));
      Instruction *Copy = Scalars.emitClone(I, Inputs);
      Copy->dropUnknownNonDebugMetadata();
      setValue(&I, Copy);
    }
    Visit(*this, I);
  }

  VectorInstructions Scalars;
  Visitor Visit;
};

/// The variables in which the inspector accumulates a footprint.
struct Accumulator {
  AllocaInst *Begin = nullptr;
  AllocaInst *End = nullptr;
  AllocaInst *Stride = nullptr;
  AllocaInst *Entry = nullptr;
  /// See `__tessera_merge_period`.
  AllocaInst *Cell = nullptr;
  AllocaInst *Period = nullptr;
};

} // namespace

static constexpr int64_t ErrnoBytes = 4;

Inspector::Inspector(BlockBuilder &F, const Plan &P,
                     ArrayRef<Value *> Arguments, Value *TripCount)
    : Arrays(P.Arrays.All.size()), F(F), B(F.B), P(P), Arguments(Arguments),
      TripCount(TripCount) {}

static Value *emitAbs(IRBuilderBase &B, Value *V) {
  return B.CreateBinaryIntrinsic(Intrinsic::abs, V, B.getFalse());
}

Value *emitOverlapsSpan(BlockBuilder &F, Value *Begin, Value *End,
                        const Bounds &Array) {
  Value *StartsBefore =
      F.B.CreateICmpULT(Begin, F.splatToMatch(Array.SpanEnd, Begin));
  return F.B.CreateAnd(
      StartsBefore,
      F.B.CreateICmpUGT(End, F.splatToMatch(Array.SpanBegin, End)));
}

/// The value of `V` in the last iteration, after a check that it does not wrap
/// around before.
static Value *emitLastValue(BlockBuilder &F, FirstIteration &First,
                            const Divergence &Shapes, const Value *V,
                            bool IsSigned, Value *TripCount) {
  IRBuilder<> &B = F.B;
  Value *Start = B.CreateFreeze(First.getValue(V));
  Start = B.CreateBitOrPointerCast(
      Start, Shapes.SE.getEffectiveSCEVType(V->getType()));
  if (Shapes.isUniform(V))
    return Start;
  Type *Wide = B.getInt128Ty();
  Value *Count = B.CreateZExt(B.CreateSub(TripCount, F.getInt(1)), Wide);
  Value *Distance = B.CreateMul(
      Count, B.CreateSExt(First.evaluate(Shapes.getStride(V)), Wide));
  Value *Last = B.CreateAdd(B.CreateIntCast(Start, Wide, IsSigned), Distance);
  Value *Narrow = B.CreateTrunc(Last, Start->getType());
  F.emitCheck(B.CreateICmpEQ(B.CreateIntCast(Narrow, Wide, IsSigned), Last));
  return Narrow;
}

/// Checks that the source's check `I` passes in all iterations.
static void emitSourceCheck(BlockBuilder &F, FirstIteration &First,
                            const Divergence &Shapes, const Instruction &I,
                            Value *TripCount) {
  if (Shapes.isPredictable(I.getOperand(0)))
    return F.emitCheck(F.B.CreateFreeze(First.getValue(I.getOperand(0))));
  const ICmpInst &Compare = *getCheckedComparison(I);
  for (Value *Count : {static_cast<Value *>(F.getInt(1)), TripCount}) {
    auto GetOperand = [&](unsigned Index) {
      return emitLastValue(F, First, Shapes, Compare.getOperand(Index),
                           Compare.isSigned(), Count);
    };
    Value *Left = GetOperand(0);
    F.emitCheck(F.B.CreateICmp(Compare.getPredicate(), Left, GetOperand(1)));
  }
}

bool Inspector::needsIndependence(const Footprint &Array) const {
  return Array.IsWritten && Array.Where == Placement::Shared &&
         !P.Sequential.containsAll(Array);
}

bool Inspector::needsDisjointness(unsigned First, unsigned Second) const {
  // The tail keeps the source's order, but the inspector's loads must not go
  // stale.
  auto IsOrdered = [&](const Footprint &Array) {
    return all_of(Array.Accesses,
                  [&](const Instruction *I) {
                    return P.Sequential.contains(I) &&
                           !(isa<LoadInst>(I) && P.Shapes.isPredictable(I));
                  }) &&
           !Array.hasBuffer() &&
           none_of(P.Arrays.All, [&](const Footprint &Other) {
             return Other.Row && &P.Arrays.get(*Other.Row) == &Array;
           });
  };
  const Footprint &A = P.Arrays.All[First];
  const Footprint &Other = P.Arrays.All[Second];
  return A.isBounded() && Other.isBounded() &&
         (P.Disjoint.containsBoth(A, Other) ||
          (P.Arrays.mayConflict(First, Second) &&
           !(IsOrdered(A) && IsOrdered(Other))));
}

bool Inspector::mayBeInPlace(unsigned First, unsigned Second) const {
  return P.Arrays.mayConflict(First, Second) &&
         !P.Disjoint.containsBoth(P.Arrays.All[First], P.Arrays.All[Second]) &&
         none_of(std::array{First, Second}, [&](unsigned Index) {
           const Footprint &Array = P.Arrays.All[Index];
           return Array.hasBuffer() || Array.Stride->isZero() ||
                  P.Sequential.hasAccessTo(Array) ||
                  any_of(Array.Accesses, [](const Instruction *I) {
                    return getLoadStoreType(I)->isPointerTy();
                  });
         });
}

/// Whether no two iterations of a group access one element of `Array`.
Value *Inspector::emitIsIndependent(const Bounds &Array) {
  Value *CellBytes = emitAbs(B, Array.Stride);
  Value *HasOneCell =
      B.CreateICmpULE(B.CreateSub(Array.End, Array.Begin), CellBytes);
  if (!Array.Period)
    return HasOneCell;
  Value *LaneCount = B.CreateBinaryIntrinsic(Intrinsic::umin, TripCount,
                                             F.getInt(P.Cost.Width));
  Value *IsLong =
      B.CreateICmpSGE(Array.Period, B.CreateMul(LaneCount, CellBytes));
  return B.CreateOr(HasOneCell,
                    B.CreateAnd(B.CreateIsNotNull(CellBytes), IsLong));
}

/// Whether each iteration has the same cells in both arrays, as when a
/// function's input is its output.
Value *Inspector::emitIsInPlace(unsigned First, unsigned Second) {
  if (!mayBeInPlace(First, Second))
    return B.getFalse();
  Bounds A = Arrays[First];
  const Bounds &Other = Arrays[Second];
  SmallVector<Value *> Conditions;
  for (auto Field : {&Bounds::Begin, &Bounds::End, &Bounds::Stride,
                     &Bounds::Cell, &Bounds::Period})
    if (A.*Field && Other.*Field)
      Conditions.push_back(B.CreateICmpEQ(A.*Field, Other.*Field));
  if (!Other.Period)
    A.Period = nullptr;
  Conditions.push_back(emitIsIndependent(A));
  return B.CreateAnd(Conditions);
}

static bool mayAccessErrno(const Footprint &Array, const Divergence &Shapes) {
  return !isIdentifiedObject(Array.Object) &&
         any_of(Array.Accesses,
                [](const Instruction *I) {
                  return getLoadStoreType(I)->isIntegerTy() &&
                         getAccessBytes(*I) <= ErrnoBytes;
                }) &&
         any_of(make_pointee_range(Shapes.Order.Instructions), maySetErrno);
}

static void requireNoErrno(BlockBuilder &F, const Bounds &Array) {
  Value *Errno = F.B.CreatePtrToInt(emitErrnoAddress(F.B), F.B.getInt64Ty());
  F.emitCheck(F.B.CreateNot(emitOverlapsSpan(
      F, Errno, F.B.CreateAdd(Errno, F.getInt(ErrnoBytes)), Array)));
}

/// An access without bounds reaches `errno` only from a pointer into it, or to
/// its end.
static void checkUnboundedErrno(BlockBuilder &F, FirstIteration &First,
                                const Divergence &Shapes,
                                const Footprint &Array) {
  const Value *Object = Array.Object;
  if (!Shapes.isUniform(Object) || !Shapes.isPredictable(Object))
    throwRejection("an integer that it accesses may be 'errno'",
                   "use -fno-math-errno");
  Value *Base = F.B.CreatePtrToInt(F.B.CreateFreeze(First.getValue(Object)),
                                   F.B.getInt64Ty());
  requireNoErrno(F, {.SpanBegin = F.B.CreateSub(Base, F.getInt(1)),
                     .SpanEnd = F.B.CreateAdd(Base, F.getInt(1))});
}

/// Whether the iterations of an array may interleave, as the columns of a
/// matrix do, and it is written or may be another name of one that is.
bool Inspector::needsPeriod(unsigned Index) const {
  const Footprint &Array = P.Arrays.All[Index];
  const Sweep &First = Array.Extents.front();
  if (Array.Row || (Array.Extents.size() == 1 && First.CellSteps.empty() &&
                    !P.Shapes.Order.getOutermostLoop(*First.Anchor)))
    return false;
  return any_of(enumerate(P.Arrays.All), [&](const auto &Other) {
    return needsIndependence(Other.value()) &&
           Other.value().Stride == Array.Stride &&
           (Other.index() == Index || mayBeInPlace(Index, Other.index()));
  });
}

static void recordPeriod(BlockBuilder &F, FirstIteration &First, const Plan &P,
                         const Footprint &Array, const Sweep &Covered,
                         const Accumulator &Sum) {
  IRBuilder<> &B = F.B;
  Value *Begin = First.evaluate(Covered.Cell.Begin);
  Value *Size = First.evaluate(Covered.Cell.Size);
  Value *CellBytes = B.CreateBinaryIntrinsic(
      Intrinsic::umax, emitAbs(B, F.loadVariable(Sum.Stride)), F.getInt(1));
  // Cells are aligned to the start of the array, if that is known.
  const auto *Load = dyn_cast<LoadInst>(Array.Object);
  bool HasOrigin = P.Shapes.isUniform(Array.Object) &&
                   P.Shapes.isPredictable(Array.Object) &&
                   (isa<Argument, Constant>(Array.Object) ||
                    (Load && Load->getParent()->isEntryBlock() &&
                     !Covered.Anchor->getParent()->isEntryBlock()));
  Value *Origin =
      HasOrigin ? B.CreatePtrToInt(First.getValue(Array.Object), B.getInt64Ty())
                : Begin;
  F.emitGuarded(B.CreateIsNull(F.loadVariable(Sum.Cell)), [&] {
    return B.CreateStore(
        B.CreateSub(Begin, B.CreateURem(B.CreateSub(Begin, Origin), CellBytes)),
        Sum.Cell);
  });
  Value *Offset = B.CreateSub(Begin, F.loadVariable(Sum.Cell));
  auto Merge = [&](Value *At, Value *Bytes) {
    B.CreateStore(
        B.CreateCall(declareMergePeriod(*F.Parent.getParent()),
                     {F.loadVariable(Sum.Period), At, Bytes, CellBytes}),
        Sum.Period);
  };
  Merge(Offset, Size);
  // A step must be a whole number of cells.
  for (const SCEV *Step : Covered.CellSteps)
    Merge(First.evaluate(Step), CellBytes);
}

void Inspector::checkFootprints() {
  // With these bounds, no sum of addresses overflows.
  constexpr int64_t MaxAddress = int64_t{1} << 60;
  std::vector<Accumulator> Sums(Arrays.size());
  DenseMap<const Instruction *,
           SmallVector<std::pair<unsigned, const Sweep *>, 1>>
      Anchored;
  for (auto [Index, Array, Sum] : enumerate(P.Arrays.All, Sums)) {
    if (!Array.isBounded())
      continue;
    auto Create = [&](int64_t Initial) {
      return F.createVariable(F.getInt(Initial));
    };
    Sum = {Create(INT64_MAX), Create(INT64_MIN), Create(0), Create(0)};
    if (needsPeriod(Index))
      std::tie(Sum.Cell, Sum.Period) = std::pair(Create(0), Create(0));
    for (const Sweep &Covered : Array.Extents)
      Anchored[Covered.Anchor].emplace_back(Index, &Covered);
  }

  auto Record = [&](FirstIteration &First, unsigned Index,
                    const Sweep &Covered) {
    const Footprint &Array = P.Arrays.All[Index];
    const Accumulator &Sum = Sums[Index];
    Value *Begin = First.evaluate(Covered.Begin);
    Value *Size = First.evaluate(Covered.Size);
    Value *End = B.CreateBinaryIntrinsic(
        Intrinsic::sadd_sat, Begin,
        B.CreateBinaryIntrinsic(Intrinsic::umin, Size,
                                F.getInt(2 * MaxAddress)));
    B.CreateStore(B.CreateBinaryIntrinsic(Intrinsic::smin,
                                          F.loadVariable(Sum.Begin), Begin),
                  Sum.Begin);
    B.CreateStore(
        B.CreateBinaryIntrinsic(Intrinsic::smax, F.loadVariable(Sum.End), End),
        Sum.End);
    const Value *Entry = Array.Row ? Array.Row->getPointerOperand() : nullptr;
    Value *Stride =
        First.evaluate(Entry ? P.Shapes.getStride(Entry) : Array.Stride);
    B.CreateStore(Stride, Sum.Stride);
    if (Entry)
      B.CreateStore(
          First.evaluate(P.Shapes.SE.getSCEV(const_cast<Value *>(Entry))),
          Sum.Entry);
    if (Sum.Period)
      recordPeriod(F, First, P, Array, Covered, Sum);
  };
  auto Visit = [&](FirstIteration &First, Instruction &I) {
    if (isCheckMarker(I))
      emitSourceCheck(F, First, P.Shapes, I, TripCount);
    else if (P.Shapes.needsWrapCheck(I))
      emitLastValue(F, First, P.Shapes, I.getOperand(0), isa<SExtInst>(I),
                    TripCount);
    if (isa<LoadInst, StoreInst>(I) && !P.Arrays.get(I).isBounded() &&
        mayAccessErrno(P.Arrays.get(I), P.Shapes))
      checkUnboundedErrno(F, First, P.Shapes, P.Arrays.get(I));
    for (auto [Index, Covered] : Anchored.lookup(&I))
      Record(First, Index, *Covered);
  };
  FirstIteration(F, P, Arguments, Visit).run();

  SmallVector<Value *> Conditions{B.getTrue()};
  for (auto [Array, Sum, Found] : zip(P.Arrays.All, Sums, Arrays)) {
    if (!Array.isBounded())
      continue;
    Value *IsEmpty =
        B.CreateICmpEQ(F.loadVariable(Sum.End), F.getInt(INT64_MIN));
    auto LoadBound = [&](AllocaInst *Bound) {
      return B.CreateSelect(IsEmpty, F.getInt(0), F.loadVariable(Bound));
    };
    Found = {LoadBound(Sum.Begin), LoadBound(Sum.End),
             F.loadVariable(Sum.Stride), F.loadVariable(Sum.Entry)};
    Value *CellBytes = emitAbs(B, Found.Stride);
    Conditions.append({B.CreateICmpULE(CellBytes, F.getInt(MaxStride)),
                       B.CreateICmpSLT(Found.End, F.getInt(MaxAddress)),
                       B.CreateICmpSGT(Found.Begin, F.getInt(-MaxAddress))});
    if (Array.Row)
      continue;
    Value *Distance =
        B.CreateMul(B.CreateSub(TripCount, F.getInt(1)), Found.Stride);
    auto Extend = [&](Value *Bound, Intrinsic::ID Direction) {
      Value *Extended = B.CreateAdd(
          Bound, B.CreateBinaryIntrinsic(Direction, Distance, F.getInt(0)));
      return B.CreateBinaryIntrinsic(Intrinsic::smax, Extended, F.getInt(0));
    };
    Found.SpanBegin = Extend(Found.Begin, Intrinsic::smin);
    Found.SpanEnd = Extend(Found.End, Intrinsic::smax);
    if (Sum.Period)
      std::tie(Found.Cell, Found.Period) =
          std::pair(F.loadVariable(Sum.Cell), F.loadVariable(Sum.Period));
    if (needsIndependence(Array))
      Conditions.push_back(emitIsIndependent(Found));
  }
  for (unsigned First : seq(Arrays.size()))
    for (unsigned Second : seq(First))
      if (const Bounds &A = Arrays[First]; A.SpanBegin &&
                                           Arrays[Second].SpanBegin &&
                                           needsDisjointness(First, Second)) {
        F.emitCheck(B.CreateAnd(std::exchange(Conditions, {B.getTrue()})));
        F.emitUnlikely(
            emitOverlapsSpan(F, A.SpanBegin, A.SpanEnd, Arrays[Second]),
            [&] { F.emitCheck(emitIsInPlace(First, Second)); });
      }
  F.emitCheck(B.CreateAnd(Conditions));
  for (auto [Array, Found] : zip(P.Arrays.All, Arrays))
    if (Found.SpanBegin && mayAccessErrno(Array, P.Shapes))
      requireNoErrno(F, Found);
}

void Inspector::checkScratchArrays() {
  if (none_of(Arrays, std::mem_fn(&Bounds::WrittenMap)))
    return;
  AllocaInst *AreWritten = F.createVariable(B.getInt8(1));
  auto Visit = [&](FirstIteration &First, Instruction &I) {
    if (!isa<LoadInst, StoreInst>(I) ||
        P.Arrays.get(I).Where != Placement::Scratch)
      return;
    const Bounds &Found = Arrays[P.Arrays.getIndex(I)];
    auto Bytes = static_cast<int64_t>(getAccessBytes(I));
    auto [Base, Offset] = splitConstantOffset(I);
    Value *BaseOffset = B.CreateSub(
        B.CreatePtrToInt(B.CreateFreeze(First.getValue(Base)), B.getInt64Ty()),
        Found.Begin);
    Value *IsWritten =
        B.CreatePtrAdd(B.CreatePtrAdd(Found.WrittenMap,
                                      B.CreateAShr(BaseOffset, Log2_64(Bytes))),
                       F.getInt(Offset / Bytes));
    // A store that only some iterations run must not be an element's first.
    if (isa<StoreInst>(I) && !P.Shapes.Inspection.isMasked(I.getParent()))
      B.CreateStore(B.getInt8(1), IsWritten);
    else
      B.CreateStore(B.CreateAnd(F.loadVariable(AreWritten),
                                B.CreateLoad(B.getInt8Ty(), IsWritten)),
                    AreWritten);
  };
  FirstIteration(F, P, Arguments, Visit).run();
  F.emitCheck(B.CreateIsNotNull(F.loadVariable(AreWritten)));
}

void Inspector::checkRows(ArrayRef<Value *> Rows, Value *LaneIndices,
                          Value *LaneCount) {
  std::vector<std::pair<Value *, Value *>> Spans(Rows.size());
  for (auto [Row, Array, Found, Span] : zip(Rows, P.Arrays.All, Arrays, Spans))
    if (Row) {
      Span = {B.CreateAdd(Row, F.splatToMatch(Found.Begin, Row)),
              B.CreateAdd(Row, F.splatToMatch(Found.End, Row))};
      Found.SpanBegin = B.CreateIntMinReduce(Span.first);
      Found.SpanEnd = B.CreateIntMaxReduce(Span.second);
      if (mayAccessErrno(Array, P.Shapes))
        requireNoErrno(F, Found);
    }
  for (unsigned First : seq(Rows.size()))
    for (unsigned Second : seq(Rows.size())) {
      if (!Rows[First] || (Rows[Second] && Second > First) ||
          !(First == Second ? needsIndependence(P.Arrays.All[First])
                            : needsDisjointness(First, Second)))
        continue;
      auto [Begins, Ends] = Spans[First];
      Value *Overlaps =
          B.CreateOrReduce(emitOverlapsSpan(F, Begins, Ends, Arrays[Second]));
      if (!Rows[Second]) {
        F.emitCheck(B.CreateNot(Overlaps));
        continue;
      }
      // The rows of different tables interleave in the heap.
      F.emitGuarded(Overlaps, [&] {
        AllocaInst *Others = F.createVariable(Rows[Second]);
        F.emitCountedLoop(LaneCount, [&](Value *Lane) {
          Value *Row = B.CreateLoad(B.getInt64Ty(),
                                    B.CreateGEP(B.getInt64Ty(), Others, Lane));
          Bounds Other{.SpanBegin = B.CreateAdd(Row, Arrays[Second].Begin),
                       .SpanEnd = B.CreateAdd(Row, Arrays[Second].End)};
          Value *Conflicts = emitOverlapsSpan(F, Begins, Ends, Other);
          if (First == Second)
            Conflicts = B.CreateAnd(
                Conflicts,
                B.CreateICmpNE(
                    LaneIndices,
                    F.splatToMatch(B.CreateTrunc(Lane, B.getInt32Ty()),
                                   LaneIndices)));
          F.emitCheck(B.CreateNot(B.CreateOrReduce(Conflicts)));
        });
        return nullptr;
      });
    }
}

} // namespace tessera::spmd
