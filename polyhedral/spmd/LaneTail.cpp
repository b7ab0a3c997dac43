#include "polyhedral/spmd/Group.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace tessera::spmd {

namespace {

/// Emits the tail of one lane, as scalar code.
class LaneTail : public Linearizer {
public:
  LaneTail(const Group &G, VectorPart &Vector, Value *Lane,
           AllocaInst *HasConflict)
      : Linearizer(G.F, G.P.Shapes, NoDivergence), G(G),
        Sequential(G.P.Sequential), Vector(Vector), Lane(Lane),
        HasConflict(HasConflict) {
    IsFinal = false;
    findCheckedExtents();
  }
  ~LaneTail() override = default;

  Value *getOperand(const Value *Source) {
    if (Sequential.contains(Source))
      return getValue(Source);
    // LLVM may not hoist this out of the tail's loops.
    IRBuilderBase::InsertPointGuard Restore(B);
    if (Instruction *End = Start->getTerminator())
      B.SetInsertPoint(End);
    return Vector.getLane(Source, Lane);
  }

private:
  Type *getEmittedType(const Value &V) const override {
    return Sequential.contains(&V) ? V.getType() : nullptr;
  }
  Value *getValueAs(const Value *Source, Type *) override {
    return getOperand(Source);
  }
  bool skipsLoop(const Loop &L) const override {
    return !Sequential.contains(L);
  }
  void emitInstruction(Instruction &I) override;
  void findCheckedExtents();
  void recordConflict(const Instruction &Store, Value *Begin, Value *Size);

  static inline const DivergentControl NoDivergence;
  const Group &G;
  const Tail &Sequential;
  VectorPart &Vector;
  Value *Lane;
  AllocaInst *HasConflict;
  BasicBlock *Start = B.GetInsertBlock();
  /// The unbounded stores, by the instruction before which they are checked.
  DenseMap<const Instruction *,
           SmallVector<std::pair<const Instruction *, Extent>, 1>>
      Checks;
};

} // namespace

/// A check before the innermost loop leaves LLVM free to vectorize that loop.
void LaneTail::findCheckedExtents() {
  ScalarEvolution &SE = Shapes.SE;
  for (Instruction *I : Shapes.Order.Instructions) {
    if (!isa<StoreInst>(I) || !Sequential.contains(I) ||
        Sequential.collectCheckedArrays(*I).empty())
      continue;
    Value *Address = getLoadStorePointerOperand(I);
    const SCEV *Size = SE.getConstant(B.getInt64Ty(), getAccessBytes(*I));
    Extent Covered{I, SE.getPtrToIntExpr(SE.getSCEV(Address), B.getInt64Ty()),
                   Size};
    const Loop *L = Shapes.Order.Loops.getLoopFor(I->getParent());
    auto IsUnavailable = [&](const SCEV *Part) {
      const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Part);
      return Recurrence && (!Recurrence->isAffine() ||
                            !Sequential.contains(*Recurrence->getLoop()));
    };
    auto IsHidden = [&](const SCEV *Part) {
      const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
      const auto *Input =
          Leaf ? dyn_cast<Instruction>(Leaf->getValue()) : nullptr;
      return IsUnavailable(Part) || (Input && !Sequential.contains(Input) &&
                                     Shapes.Order.getOutermostLoop(*Input));
    };
    if (!L || isa<SCEVCouldNotCompute>(Covered.Begin) ||
        !widenExtent(Covered, *L, SE.getSymbolicMaxBackedgeTakenCount(L), SE) ||
        SCEVExprContains(Covered.Begin, IsHidden) ||
        SCEVExprContains(Covered.Size, IsHidden))
      Covered = {I, SE.getUnknown(Address), Size};
    Checks[Covered.Anchor].emplace_back(I, Covered);
  }
}

void LaneTail::recordConflict(const Instruction &Store, Value *Begin,
                              Value *Size) {
  Value *End = B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, Begin, Size);
  // An extent that starts below zero is a needless bound of a shorter loop.
  Value *Conflicts =
      B.CreateOr(F.loadVariable(HasConflict), B.CreateIsNeg(Begin));
  for (unsigned Index : Sequential.collectCheckedArrays(Store))
    Conflicts =
        B.CreateOr(Conflicts, emitOverlapsSpan(F, Begin, End, G.Arrays[Index]));
  B.CreateStore(Conflicts, HasConflict);
}

void LaneTail::emitInstruction(Instruction &I) {
  for (const auto &[Store, Covered] : Checks.lookup(&I)) {
    Value *Begin = evaluate(Covered.Begin);
    recordConflict(*Store, Begin, evaluate(Covered.Size));
  }
  if (!Sequential.contains(&I) || isa<PHINode>(I) || I.isTerminator() ||
      G.P.It.isMarker(I))
    return;
  SmallVector<Value *> Inputs;
  for (const Value *Operand : I.operand_values())
    Inputs.push_back(getOperand(Operand));
  bool IsPrivate = isa<LoadInst, StoreInst>(I) && G.P.Arrays.get(I).isPrivate();
  if (IsPrivate)
    Inputs.back() = B.CreateGEP(
        getLoadStoreType(&I),
        G.emitBufferAddress(I, B.CreatePtrToInt(Inputs.back(), B.getInt64Ty())),
        Lane);
  Instruction *Copy = G.Vectors.emitClone(I, Inputs);
  if (IsPrivate)
    setLoadStoreAlignment(Copy, Align(getAccessBytes(I)));
  else if (!isa<LoadInst, StoreInst>(I))
    Copy->copyIRFlags(&I);
  else
    Copy->copyMetadata(I, LLVMContext::MD_tbaa);
  if (!I.getType()->isVoidTy())
    setValue(&I, Copy);
}

Value *emitTail(const Group &G, VectorPart &Vector,
                ArrayRef<AllocaInst *> Carried) {
  BlockBuilder &F = G.F;
  IRBuilder<> &B = F.B;
  const Plan &P = G.P;
  if (P.Sequential.empty())
    return G.LaneCount;
  AllocaInst *DoneCount = F.createVariable(G.LaneCount);
  F.emitGuarded(
      P.Sequential.isSearch() ? Vector.emitChangesCarried() : nullptr, [&] {
        B.CreateStore(F.getInt(0), DoneCount);
        F.emitDoWhile(
            [&] {
              Value *Lane = F.loadVariable(DoneCount);
              LaneTail Scalar(G, Vector, Lane, G.HasConflict);
              for (auto [Index, Variable] : enumerate(Carried))
                Scalar.setValue(P.It.getCarried(Index),
                                F.loadVariable(Variable));
              Scalar.run();
              for (auto [Index, Variable] : enumerate(Carried))
                B.CreateStore(Scalar.getOperand(P.It.getNextCarried(Index)),
                              Variable);
              Value *Next = B.CreateNSWAdd(Lane, F.getInt(1));
              B.CreateStore(Next, DoneCount);
              return B.CreateAnd(B.CreateICmpSLT(Next, G.LaneCount),
                                 B.CreateNot(F.loadVariable(G.HasConflict)));
            },
            /*IsFinal=*/P.Sequential.isSearch() ||
                any_of(P.Shapes.Order.Loops, [&](const Loop *L) {
                  return P.Sequential.contains(*L);
                }));
        return nullptr;
      });
  return F.loadVariable(DoneCount);
}

} // namespace tessera::spmd
