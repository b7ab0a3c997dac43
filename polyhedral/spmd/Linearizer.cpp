#include "polyhedral/spmd/Linearizer.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace tessera::spmd {

AllocaInst *
Linearizer::getVariable(DenseMap<const Value *, AllocaInst *> &Table,
                        const Value *Source, Type *T) {
  AllocaInst *&Variable = Table[Source];
  if (!Variable)
    Variable = F.createAlloca(T);
  return Variable;
}

void Linearizer::setValue(const Value *Source, Value *Emitted) {
  B.CreateStore(Emitted, getVariable(Variables, Source, Emitted->getType()));
}

Value *Linearizer::getValue(const Value *Source) {
  if (isa<Constant>(Source))
    return const_cast<Value *>(Source);
  assert(Variables.contains(Source) && "a definition precedes its uses");
  return F.loadVariable(Variables.at(Source));
}

Value *Linearizer::evaluate(const SCEV *Expression) {
  Type *Integer = Shapes.SE.getEffectiveSCEVType(Expression->getType());
  if (const auto *Constant = dyn_cast<SCEVConstant>(Expression))
    return Constant->getValue();
  if (const auto *Leaf = dyn_cast<SCEVUnknown>(Expression))
    return B.CreateBitOrPointerCast(
        B.CreateFreeze(getValueAs(Leaf->getValue(), Leaf->getType())), Integer);
  Value *Result = evaluate(Expression->operands()[0]);
  if (isa<SCEVCastExpr>(Expression))
    return B.CreateIntCast(Result, Integer,
                           isa<SCEVSignExtendExpr>(Expression));
  for (const SCEV *Operand : Expression->operands().drop_front()) {
    Value *Next = evaluate(Operand);
    auto Apply = [&](Intrinsic::ID Id) {
      return B.CreateBinaryIntrinsic(Id, Result, Next);
    };
    switch (Expression->getSCEVType()) {
    case scAddExpr:
      Result = B.CreateAdd(Result, Next);
      break;
    case scMulExpr:
      Result = B.CreateMul(Result, Next);
      break;
    case scUDivExpr:
      Result = B.CreateUDiv(
          Result, B.CreateBinaryIntrinsic(Intrinsic::umax, Next,
                                          ConstantInt::get(Integer, 1)));
      break;
    case scAddRecExpr: {
      Value *Count = F.loadVariable(Counters.at(
          cast<SCEVAddRecExpr>(Expression)->getLoop()->getHeader()));
      Result = B.CreateAdd(
          Result, B.CreateMul(B.CreateZExtOrTrunc(Count, Integer), Next));
      break;
    }
    case scSMaxExpr:
      Result = Apply(Intrinsic::smax);
      break;
    case scSMinExpr:
      Result = Apply(Intrinsic::smin);
      break;
    case scUMaxExpr:
      Result = Apply(Intrinsic::umax);
      break;
    default:
      assert((isa<SCEVUMinExpr, SCEVSequentialUMinExpr>(Expression)));
      Result = Apply(Intrinsic::umin);
    }
  }
  return Result;
}

Value *Linearizer::toPredicate(Value *Lanes) {
  return !Lanes || MaskType->isIntOrIntVectorTy(1) ? Lanes
                                                   : B.CreateIsNeg(Lanes);
}

Value *Linearizer::loadMask(const BasicBlock &Block) {
  AllocaInst *Variable = States.at(&Block).Mask;
  return Variable ? F.loadVariable(Variable) : nullptr;
}

void Linearizer::resetBlock(const BasicBlock &Block) {
  BlockState &State = States[&Block];
  if (!State.IsReached) {
    State.IsReached = F.createAlloca(B.getInt1Ty());
    if (MaskType && Control.isMasked(&Block))
      State.Mask = F.createAlloca(MaskType);
  }
  B.CreateStore(B.getFalse(), State.IsReached);
  if (State.Mask)
    B.CreateStore(Constant::getNullValue(MaskType), State.Mask);
  // A stale value would be a false dependence on the previous iteration.
  for (const PHINode &Phi : Block.phis())
    if (Type *T = getEmittedType(Phi))
      B.CreateStore(PoisonValue::get(T), getVariable(Incoming, &Phi, T));
}

/// `From` is null for a skipped part, which assigns no phi.
void Linearizer::emitEdge(const BasicBlock *From, const BasicBlock &To,
                          Value *EdgeMask) {
  const BlockState &State = States.at(&To);
  B.CreateStore(B.getTrue(), State.IsReached);
  if (State.Mask)
    B.CreateStore(EdgeMask ? B.CreateOr(loadMask(To), EdgeMask)
                           : Constant::getAllOnesValue(MaskType),
                  State.Mask);
  for (const PHINode &Phi : To.phis()) {
    Type *T = getEmittedType(Phi);
    if (!T || !From)
      continue;
    Value *Assigned = getValueAs(Phi.getIncomingValueForBlock(From), T);
    AllocaInst *Variable = Incoming.at(&Phi);
    if (EdgeMask && Control.mergesLanes(Phi, Shapes.Order))
      Assigned = B.CreateSelect(toPredicate(EdgeMask), Assigned,
                                F.loadVariable(Variable));
    // A lane that has left its loop could go on to slow, subnormal numbers. The
    // mask of the iteration's start is not on the recurrence's critical path.
    if (Value *Lanes = HeaderMasks.lookup(&To);
        Lanes && T->isVectorTy() && T->isFPOrFPVectorTy())
      Assigned = B.CreateSelect(toPredicate(Lanes), Assigned,
                                Constant::getNullValue(T));
    B.CreateStore(Assigned, Variable);
  }
}

void Linearizer::emitBlock(BasicBlock &Block) {
  Value *Lanes = loadMask(Block);
  Mask = toPredicate(Lanes);
  for (PHINode &Phi : Block.phis())
    if (getEmittedType(Phi))
      setValue(&Phi, F.loadVariable(Incoming.at(&Phi)));
  if (const Loop *L = Shapes.Order.Loops.getLoopFor(&Block);
      L && L->getHeader() == &Block) {
    resetBlock(Block);
    if (Control.isDivergent(L)) {
      HeaderMasks[&Block] = Lanes;
      emitDivergentIteration(*L);
    }
  }
  for (Instruction &I : Block)
    emitInstruction(I);

  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!Branch)
    return;
  if (Branch->isUnconditional())
    return emitEdge(&Block, *Branch->getSuccessor(0), Lanes);
  if (skipsBranch(*Branch))
    return emitEdge(nullptr, *Shapes.Order.getJoin(Block), Lanes);
  const BasicBlock &Then = *Branch->getSuccessor(0);
  const BasicBlock &Else = *Branch->getSuccessor(1);
  if (!Control.hasBranch(&Block)) {
    // A block may run without an active lane, and then compute poison.
    Value *Condition = getValueAs(Branch->getCondition(), B.getInt1Ty());
    return F.emitIfElse(
        Control.isMasked(&Block) ? B.CreateFreeze(Condition) : Condition,
        [&] { emitEdge(&Block, Then, Lanes); },
        [&] { emitEdge(&Block, Else, Lanes); });
  }
  Value *ThenMask = nullptr;
  Value *ElseMask = nullptr;
  if (MaskType) {
    // An inactive lane may have computed poison.
    Value *Condition = B.CreateFreeze(B.CreateSExt(
        getValueAs(Branch->getCondition(), MaskType->getWithNewBitWidth(1)),
        MaskType));
    ThenMask = Lanes ? B.CreateAnd(Lanes, Condition) : Condition;
    ElseMask = Lanes ? B.CreateXor(Lanes, ThenMask) : B.CreateNot(Condition);
  }
  emitEdge(&Block, Then, ThenMask);
  emitEdge(&Block, Else, ElseMask);
}

/// A scalar instruction that may trap needs a lane that runs it in the source.
/// Costly blocks are worth skipping too.
bool Linearizer::needsActiveLane(const BasicBlock &Block) const {
  constexpr size_t MaxUnguardedInstructions = 12;
  return Block.size() > MaxUnguardedInstructions ||
         any_of(Block, [](const Instruction &I) {
           return !isa<PHINode, BranchInst>(I) &&
                  (I.mayReadOrWriteMemory() ||
                   I.getOpcode() == Instruction::FDiv ||
                   !isSafeToSpeculativelyExecuteWithVariableReplaced(&I));
         });
}

void Linearizer::emitIfReached(const BasicBlock &Block, bool NeedsActiveLane,
                               function_ref<void()> Body) {
  Value *Condition = F.loadVariable(States.at(&Block).IsReached);
  if (Value *Lanes = loadMask(Block))
    Condition =
        NeedsActiveLane
            ? B.CreateAnd(Condition, B.CreateOrReduce(toPredicate(Lanes)))
            : Condition;
  F.emitGuarded(Condition, [&] {
    Body();
    return nullptr;
  });
}

void Linearizer::emitLoop(const Loop &L) {
  BasicBlock &Header = *L.getHeader();
  if (skipsLoop(L))
    return emitEdge(nullptr, *L.getUniqueExitBlock(), loadMask(Header));
  AllocaInst *Counter = getVariable(Counters, &Header, B.getInt64Ty());
  B.CreateStore(F.getInt(-1), Counter);
  if (!MaskType && Control.isMasked(&Header)) {
    emitNodes(&L);
    return emitEdge(nullptr, *L.getUniqueExitBlock(), nullptr);
  }
  F.emitDoWhile(
      [&] {
        B.CreateStore(B.CreateAdd(F.loadVariable(Counter), F.getInt(1)),
                      Counter);
        emitNodes(&L);
        Value *Repeats = F.loadVariable(States.at(&Header).IsReached);
        return Control.isDivergent(&L)
                   ? B.CreateOrReduce(toPredicate(loadMask(Header)))
                   : Repeats;
      },
      IsFinal);
}

void Linearizer::emitNodes(const Loop *L) {
  ArrayRef<BasicBlock *> Nodes = Shapes.Order.getNodes(L);
  for (const BasicBlock *Node : Nodes.drop_front())
    resetBlock(*Node);
  emitBlock(*Nodes.front());
  for (BasicBlock *Node : Nodes.drop_front())
    if (const Loop *Inner = Shapes.Order.Loops.getLoopFor(Node); Inner != L)
      emitIfReached(*Node, true, [&] { emitLoop(*Inner); });
    else
      emitIfReached(*Node, needsActiveLane(*Node), [&] { emitBlock(*Node); });
}

void Linearizer::run() {
  resetBlock(Shapes.It.getFunction().getEntryBlock());
  emitNodes(nullptr);
}

} // namespace tessera::spmd
