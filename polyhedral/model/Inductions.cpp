// Finds induction variables: phis with an invariant step.
#include "polyhedral/model/AffineAnalysis.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

/// The trip count of `for (i = first; i < last; i++)` with invariant bounds, or
/// of the corresponding decrementing loop.
std::optional<SymbolicExpr> AffineAnalysis::getTripCount(const llvm::Loop &L) {
  auto *Branch = cast<BranchInst>(L.getHeader()->getTerminator());
  auto *Compare = dyn_cast<ICmpInst>(Branch->getCondition());
  auto *Phi = Compare ? dyn_cast<PHINode>(Compare->getOperand(0)) : nullptr;
  if (!Phi || Phi->getParent() != L.getHeader() ||
      !Phi->getType()->isIntegerTy() || !L.contains(Branch->getSuccessor(0)) ||
      !CmpInst::isStrictPredicate(Compare->getPredicate()))
    return std::nullopt;
  int64_t Direction = ICmpInst::isLT(Compare->getPredicate()) ? 1 : -1;
  Value *Start = Phi->getIncomingValueForBlock(L.getLoopPreheader());
  std::optional<SymbolicExpr> Step = getStep(*Phi);
  if (!getInvariant(Start) || !getInvariant(Compare->getOperand(1)) || !Step ||
      Step->Poly != Direction)
    return std::nullopt;
  std::optional<SymbolicExpr> First = getExactExpr(Start, Compare->isSigned());
  std::optional<SymbolicExpr> Last =
      getExactExpr(Compare->getOperand(1), Compare->isSigned());
  if (!First || !Last)
    return std::nullopt;
  SymbolicExpr Count =
      combine((Last->Poly - First->Poly) * Direction, true, *First, *Last);
  Count.Predicates.push_back({Count.Poly, 0, std::nullopt});
  return Count;
}

/// `To - From`, if `To` is computed from `From` by invariant increments.
std::optional<SymbolicExpr> AffineAnalysis::getDistance(Value *From, Value *To,
                                                        unsigned Budget) {
  if (From == To)
    return SymbolicExpr{};
  if (!Budget || !R.contains(To))
    return std::nullopt;
  auto &I = cast<Instruction>(*To);
  Value *Previous = nullptr;
  Value *Increment = nullptr;
  std::optional<SymbolicExpr> Step;
  bool NoWrap = true;
  if (auto *GEP = dyn_cast<GEPOperator>(&I)) {
    Previous = GEP->getPointerOperand();
    if (all_of(GEP->indices(), [&](Value *V) { return getInvariant(V); }))
      Step = getOffset(*GEP);
  } else if (match(&I, m_Add(m_Value(Previous), m_Value(Increment))) ||
             match(&I, m_Sub(m_Value(Previous), m_Value(Increment)))) {
    bool IsAdd = I.getOpcode() == Instruction::Add;
    if (IsAdd && getInvariant(Previous))
      std::swap(Previous, Increment);
    if (getInvariant(Increment))
      Step = getExpr(Increment);
    if (Step && !IsAdd)
      Step->Poly = Step->Poly * -1;
    NoWrap = cannotWrap(I);
  } else if (isa<SExtInst, ZExtInst, TruncInst>(I) &&
             I.getType()->getScalarSizeInBits() >=
                 From->getType()->getScalarSizeInBits()) {
    // `short s; s += 2` is computed in a wider type, which preserves the low
    // bits.
    Previous = I.getOperand(0);
    Step = SymbolicExpr{};
    NoWrap = false;
  } else if (auto *Phi = dyn_cast<PHINode>(&I);
             Phi && R.getLoopInfo().isLoopHeader(Phi->getParent())) {
    // A pointer that continues from its exit value in an inner loop.
    llvm::Loop &Inner = *R.getLoopInfo().getLoopFor(Phi->getParent());
    llvm::Loop *Outer =
        R.getLoopInfo().getLoopFor(cast<PHINode>(From)->getParent());
    if (Inner.getParentLoop() != Outer)
      return std::nullopt;
    Previous = Phi->getIncomingValueForBlock(Inner.getLoopPreheader());
    std::optional<SymbolicExpr> InnerStep = getStep(*Phi);
    std::optional<SymbolicExpr> Count =
        InnerStep ? getTripCount(Inner) : std::nullopt;
    if (std::optional<Polynomial> Total =
            Count ? multiply(InnerStep->Poly, Count->Poly) : std::nullopt)
      Step = combine(*Total, true, *InnerStep, *Count);
  }
  std::optional<SymbolicExpr> Rest =
      Step ? getDistance(From, Previous, Budget - 1) : std::nullopt;
  if (!Rest)
    return std::nullopt;
  return combine(Rest->Poly + Step->Poly, NoWrap, *Rest, *Step);
}

std::optional<SymbolicExpr> AffineAnalysis::getStep(PHINode &Phi) {
  if (!Phi.getType()->isIntOrPtrTy())
    return std::nullopt;
  BasicBlock *Latch =
      R.getLoopInfo().getLoopFor(Phi.getParent())->getLoopLatch();
  return getDistance(&Phi, Phi.getIncomingValueForBlock(Latch),
                     MaxExpressionDepth);
}

} // namespace tessera
