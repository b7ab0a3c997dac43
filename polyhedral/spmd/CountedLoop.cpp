#include "polyhedral/spmd/CountedLoop.h"
#include "polyhedral/find/Region.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera::spmd {

Value *emitAdvanced(IRBuilderBase &B, Value *Start, Value *Count, Value *Step) {
  Type *Word =
      Start->getType()->isPointerTy() ? Step->getType() : Start->getType();
  Step = B.CreateTrunc(Step, Word);
  if (auto *Vector = dyn_cast<VectorType>(Count->getType())) {
    Step = B.CreateVectorSplat(Vector->getElementCount(), Step);
    if (!Start->getType()->isPointerTy())
      Start = B.CreateVectorSplat(Vector->getElementCount(), Start);
  }
  Value *Offset =
      B.CreateMul(B.CreateZExtOrTrunc(Count, Step->getType()), Step);
  return Start->getType()->isPointerTy() ? B.CreatePtrAdd(Start, Offset)
                                         : B.CreateAdd(Start, Offset);
}

const SCEV *findStep(Value *V, const Loop &L, ScalarEvolution &SE) {
  if (!SE.isSCEVable(V->getType()) || SE.getTypeSizeInBits(V->getType()) > 64)
    return nullptr;
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V));
  if (!Recurrence || Recurrence->getLoop() != &L || !Recurrence->isAffine())
    return nullptr;
  const SCEV *Step = Recurrence->getStepRecurrence(SE);
  // Only these are sure to be computable before the loop.
  if (SCEVExprContains(Step, IsaPred<SCEVAddRecExpr, SCEVUDivExpr>))
    return nullptr;
  return SE.getNoopOrSignExtend(Step, Type::getInt64Ty(V->getContext()));
}

static bool dependsOnPhi(const Value *V, const BasicBlock *Header) {
  SmallSetVector<const Value *, 8> Inputs;
  Inputs.insert(V);
  for (size_t Index = 0; Index < Inputs.size(); ++Index)
    if (const auto *I = dyn_cast<Instruction>(Inputs[Index]);
        I && I->getParent() == Header) {
      if (isa<PHINode>(I))
        return true;
      Inputs.insert_range(I->operand_values());
    }
  return false;
}

static Value *stripExtension(Value *V) {
  return isa<SExtInst, ZExtInst>(V) ? cast<Instruction>(V)->getOperand(0) : V;
}

void CountedLoop::matchExitTest(ScalarEvolution &SE) {
  auto *Branch = cast<BranchInst>(L.getHeader()->getTerminator());
  bool WhileTrue = L.contains(Branch->getSuccessor(0));
  Value *Tested = Branch->getCondition();
  for (Value *Negated = nullptr; match(Tested, m_Not(m_Value(Negated)));) {
    Tested = Negated;
    WhileTrue = !WhileTrue;
  }
  auto *Compare = dyn_cast<ICmpInst>(Tested);
  if (!Compare)
    return;
  Predicate =
      WhileTrue ? Compare->getPredicate() : Compare->getInversePredicate();
  Counter = Compare->getOperand(0);
  Bound = Compare->getOperand(1);
  if (dependsOnPhi(Bound, L.getHeader())) {
    std::swap(Counter, Bound);
    Predicate = CmpInst::getSwappedPredicate(Predicate);
  }
  const auto *Step =
      dyn_cast_or_null<SCEVConstant>(findStep(stripExtension(Counter), L, SE));
  if (!Step || !Step->getAPInt().isSignedIntN(32) ||
      SE.getTypeSizeInBits(Counter->getType()) > 64 ||
      dependsOnPhi(Bound, L.getHeader()))
    return;
  CmpInst::Predicate Forward = Step->getAPInt().isNegative()
                                   ? CmpInst::getSwappedPredicate(Predicate)
                                   : Predicate;
  if (Forward == CmpInst::ICMP_NE || ICmpInst::isLT(Forward) ||
      ICmpInst::isLE(Forward))
    CounterStep = Step->getAPInt().getSExtValue();
}

CountedLoop::CountedLoop(Loop &L, ScalarEvolution &SE) : L(L) {
  BasicBlock *Header = L.getHeader();
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != Header ||
      !isa<BranchInst>(Header->getTerminator()) || L.getLoopLatch() == Header)
    throwRejection(getExitRejectReason(*Header, L));
  matchExitTest(SE);
  if (!CounterStep || any_of(*Header, [](const Instruction &I) {
        return I.mayHaveSideEffects() && !isHint(I);
      }))
    throwRejection("the trip count of " + describeLoop(L.getStartLoc()) +
                   " is not known before it starts");
  for (PHINode &Phi : Header->phis())
    if (const SCEV *Step = findStep(&Phi, L, SE))
      Inductions.push_back({&Phi, isa<SCEVConstant>(Step)
                                      ? cast<SCEVConstant>(Step)->getValue()
                                      : nullptr});
    else
      Carried.push_back(&Phi);
}

Value *CountedLoop::emitTripCount(IRBuilderBase &B) const {
  ValueToValueMapTy Initial;
  for (Instruction &I : *L.getHeader())
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      Initial[Phi] = Phi->getIncomingValueForBlock(L.getLoopPreheader());
    } else if (!I.getType()->isVoidTy()) {
      Instruction *Copy = B.Insert(I.clone());
      RemapInstruction(Copy, Initial,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      Initial[&I] = Copy;
    }
  auto GetInitial = [&](Value *V) {
    if (Value *Copy = Initial.lookup(V))
      V = Copy;
    return V->getType()->isPointerTy() ? B.CreatePtrToInt(V, B.getInt64Ty())
                                       : V;
  };
  Value *First = GetInitial(Counter);
  Value *End = GetInitial(Bound);
  Value *Distance = B.CreateZExt(CounterStep > 0 ? B.CreateSub(End, First)
                                                 : B.CreateSub(First, End),
                                 B.getInt64Ty());
  int64_t Magnitude = std::abs(CounterStep);
  Distance =
      B.CreateBinaryIntrinsic(Intrinsic::umin, Distance,
                              B.getInt64((MaxIterationCount - 1) * Magnitude));
  int64_t Rounding = Predicate == CmpInst::ICMP_NE           ? 0
                     : CmpInst::isStrictPredicate(Predicate) ? Magnitude - 1
                                                             : Magnitude;
  Value *Count = B.CreateUDiv(B.CreateAdd(Distance, B.getInt64(Rounding)),
                              B.getInt64(Magnitude));
  Value *IsValid = B.CreateICmp(Predicate, First, End);
  if (Value *Narrow = stripExtension(Counter); Narrow != Counter) {
    Value *Last = emitAdvanced(B, First, B.CreateSub(Count, B.getInt64(1)),
                               B.getInt64(CounterStep));
    Value *Extended =
        B.CreateCast(cast<CastInst>(Counter)->getOpcode(),
                     B.CreateTrunc(Last, Narrow->getType()), Last->getType());
    Value *IsShort = B.CreateIsNull(
        B.CreateLShr(Distance, Narrow->getType()->getIntegerBitWidth()));
    IsValid = B.CreateAnd({IsValid, IsShort, B.CreateICmpEQ(Extended, Last)});
  }
  return B.CreateSelect(IsValid, Count, B.getInt64(0));
}

} // namespace tessera::spmd
