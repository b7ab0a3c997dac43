#include "polyhedral/spmd/Divergence.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera::spmd {

BlockOrder::BlockOrder(const Iteration &It)
    : Loops(It.get<LoopAnalysis>()),
      PostDominators(It.get<PostDominatorTreeAnalysis>()) {
  for (BasicBlock *Block :
       ReversePostOrderTraversal<Function *>(&It.getFunction())) {
    append_range(Instructions, make_pointer_range(*Block));
    const Loop *L = Loops.getLoopFor(Block);
    Nodes[L].push_back(Block);
    if (Loops.isLoopHeader(Block))
      Nodes[L->getParentLoop()].push_back(Block);
  }
  unsigned Position = 0;
  for (const BasicBlock *Node : getNodes(nullptr)) {
    const Loop *L = Loops.getLoopFor(Node);
    for (const BasicBlock *Block :
         L ? SmallVector<const BasicBlock *>(L->blocks()) : SmallVector{Node})
      for (const Instruction &I : *Block)
        Positions[&I] = L ? Position : Position++;
    ++Position;
  }
}

const Loop *BlockOrder::getOutermostLoop(const Instruction &I) const {
  const Loop *L = Loops.getLoopFor(I.getParent());
  return L ? L->getOutermostLoop() : nullptr;
}

BasicBlock *BlockOrder::getJoin(const BasicBlock &Block) const {
  return PostDominators[&Block]->getIDom()->getBlock();
}

SmallVector<BasicBlock *>
BlockOrder::collectControlledBlocks(BasicBlock &Block) const {
  SetVector<BasicBlock *, SmallVector<BasicBlock *>> Reached;
  Reached.insert(getJoin(Block));
  Reached.insert_range(successors(&Block));
  for (size_t Index = 1; Index < Reached.size(); ++Index)
    Reached.insert_range(successors(Reached[Index]));
  return to_vector(drop_begin(Reached));
}

bool DivergentControl::addBranch(BasicBlock &Block, const BlockOrder &Order) {
  if (!Branches.insert(&Block).second)
    return false;
  SmallVector<BasicBlock *> Controlled = Order.collectControlledBlocks(Block);
  BasicBlock *Join = Order.getJoin(Block);
  Masked.insert_range(Controlled);
  Joins.insert(Join);
  for (const Loop *L = Order.Loops.getLoopFor(&Block); L;
       L = L->getParentLoop())
    if (!L->contains(Join) || is_contained(Controlled, L->getHeader())) {
      // Lanes that have taken an exit stay inactive in all of the loop.
      Loops.insert(L);
      Masked.insert_range(L->blocks());
    }
  return true;
}

bool DivergentControl::mergesLanes(const PHINode &Phi,
                                   const BlockOrder &Order) const {
  const BasicBlock *Block = Phi.getParent();
  if (Order.Loops.isLoopHeader(Block))
    return false;
  for (const BasicBlock *From : Phi.blocks())
    for (const Loop *L = Order.Loops.getLoopFor(From); L && !L->contains(Block);
         L = L->getParentLoop())
      if (isDivergent(L))
        return true;
  return (isMasked(Block) || Joins.contains(Block)) &&
         Phi.getNumIncomingValues() > 1;
}

const Value *getAccessedObject(const Instruction &Access) {
  const Value *Address = getLoadStorePointerOperand(&Access);
  SmallVector<const Value *, 2> Objects;
  getUnderlyingObjects(Address, Objects, /*LI=*/nullptr, /*MaxLookup=*/0);
  return Objects.size() == 1 ? Objects[0]
                             : getUnderlyingObject(Address, /*MaxLookup=*/0);
}

AliasOracle::AliasOracle(const Iteration &It)
    : Aliases(It.get<AAManager>()), Types(It.get<TypeBasedAA>()),
      TypeQueries(It.get<AAManager>()) {
  Aliases.enableCrossIterationMode();
}

AliasOracle::Key AliasOracle::getKey(const Instruction &Access) {
  return {getAccessedObject(Access), Access.getMetadata(LLVMContext::MD_tbaa)};
}

bool AliasOracle::mayAlias(const Instruction &First,
                           const Instruction &Second) {
  // The scopes of an inlined function's `restrict` parameters hold for one
  // call, so only the types count.
  auto GetLocation = [](const Instruction &Access) {
    auto [Object, TypeTag] = getKey(Access);
    AAMDNodes Tags;
    Tags.TBAA = TypeTag;
    return MemoryLocation::getBeforeOrAfter(Object, Tags);
  };
  // For one object, basic alias analysis would answer before the types do.
  return Types.alias(GetLocation(First), GetLocation(Second), TypeQueries,
                     nullptr) != AliasResult::NoAlias &&
         !Aliases.isNoAlias(GetLocation(First), GetLocation(Second));
}

const SCEV *Divergence::getStride(const Value *V) const {
  return Strides.lookup_or(V, Zero);
}

bool Divergence::isUniform(const SCEV *Expression) const {
  return !SCEVExprContains(Expression, [&](const SCEV *Part) {
    return isa<SCEVUnknown>(Part) &&
           !isUniform(cast<SCEVUnknown>(Part)->getValue());
  });
}

bool Divergence::isPredictable(const SCEV *Expression) const {
  return !isa<SCEVCouldNotCompute>(Expression) &&
         !SCEVExprContains(Expression, [&](const SCEV *Part) {
           if (const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Part))
             return !Recurrence->isAffine() ||
                    Inspection.isMasked(Recurrence->getLoop()->getHeader());
           return isa<SCEVVScale>(Part) ||
                  (isa<SCEVUnknown>(Part) &&
                   !isPredictable(cast<SCEVUnknown>(Part)->getValue()));
         });
}

bool Divergence::needsWrapCheck(const Instruction &I) const {
  return isa<SExtInst, ZExtInst>(I) && !isVarying(&I) && !isUniform(&I);
}

const ICmpInst *getCheckedComparison(const Instruction &I) {
  const auto *Compare =
      isCheckMarker(I) ? dyn_cast<ICmpInst>(I.getOperand(0)) : nullptr;
  return Compare && Compare->isRelational() ? Compare : nullptr;
}

/// The lanes after one that fails a check must not start, so the inspector has
/// to show that none fails.
void Divergence::requireInspectableChecks() const {
  auto IsLinear = [&](const Value *V) {
    return isPredictable(V) && isPredictable(getStride(V));
  };
  for (const Instruction *I : Order.Instructions) {
    const ICmpInst *Compare = getCheckedComparison(*I);
    if (isCheckMarker(*I) && !isPredictable(I->getOperand(0)) &&
        !(Compare && all_of(Compare->operand_values(), IsLinear)))
      throwRejection("a check depends on data, and may end " +
                     describeLoop(It.Source.L.getStartLoc()));
  }
}

/// Only an address is worth the check that a strided integer does not wrap. A
/// hash wraps by design.
void Divergence::findAddressInputs() {
  SetVector<const Value *> Inputs;
  for (const Instruction *I : Order.Instructions)
    if (const Value *Address = getLoadStorePointerOperand(I))
      Inputs.insert(Address);
    else if (const ICmpInst *Compare = getCheckedComparison(*I))
      Inputs.insert_range(Compare->operand_values());
  for (size_t Index = 0; Index < Inputs.size(); ++Index)
    if (const auto *I = dyn_cast<Instruction>(Inputs[Index]);
        I && (isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst, SExtInst,
                  ZExtInst, TruncInst, OverflowingBinaryOperator>(I) ||
              match(I, m_Not(m_Value()))))
      Inputs.insert_range(I->operand_values());
  AddressInputs.insert_range(Inputs);
}

/// A stale value can make a check pass, but the inspector then finds that its
/// array overlaps another.
static bool isOnlyChecked(const Instruction &Load, const Iteration &It) {
  SetVector<const Instruction *> Derived;
  Derived.insert(&Load);
  for (size_t Index = 0; Index < Derived.size(); ++Index)
    for (const User *U : Derived[Index]->users())
      if (const auto *I = cast<Instruction>(U);
          I == It.End || !It.isMarker(*I)) {
        if (!isa<CastInst, CmpInst, SelectInst, BinaryOperator, FreezeInst>(
                I) ||
            I->isIntDivRem())
          return false;
        Derived.insert(I);
      }
  return true;
}

/// A lane may have its own copy of an array that the iteration writes. A load
/// after a store that may alias it is not predictable, as the inspector would
/// use a stale value.
void Divergence::classifyLoads() {
  MapVector<AliasOracle::Key, const Instruction *> FirstStores;
  for (const Instruction *I : Order.Instructions)
    if (isa<StoreInst>(I)) {
      const Instruction *&First = FirstStores[AliasOracle::getKey(*I)];
      if (!First || Order.mayPrecede(*I, *First))
        First = I;
    }
  for (const Instruction *I : Order.Instructions) {
    if (!isa<LoadInst>(I))
      continue;
    const Value *Object = getAccessedObject(*I);
    if (isa<AllocaInst>(Object))
      Strides[I] = nullptr;
    bool MayBeStale = isOnlyChecked(*I, It);
    if (!MayBeStale && It.HasSpeculativeLoads &&
        I->getType()->isFloatingPointTy())
      Unpredictable.insert(I);
    for (const auto &[Key, Store] : FirstStores) {
      if (!Aliases.mayAlias(*I, *Store))
        continue;
      if (Order.mayPrecede(*Store, *I))
        LoadsAfterStores.insert(I);
      if (Key.first == Object)
        Strides[I] = nullptr;
      else if (!MayBeStale && mayFollowStore(*I))
        Unpredictable.insert(I);
    }
  }
}

/// `V` in 64 bits, if it is uniform and the same in all inner loops.
const SCEV *Divergence::getInvariant(Value *V) const {
  if (!isUniform(V))
    return nullptr;
  const SCEV *Expression = SE.getSCEV(V);
  bool IsVariant = SCEVExprContains(Expression, [&](const SCEV *Part) {
    const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
    const auto *I = Leaf ? dyn_cast<Instruction>(Leaf->getValue()) : nullptr;
    return isa<SCEVAddRecExpr, SCEVVScale>(Part) ||
           (I && Order.getOutermostLoop(*I));
  });
  return IsVariant || !isUniform(Expression)
             ? nullptr
             : SE.getNoopOrSignExtend(Expression, Zero->getType());
}

/// Ignores the instructions that have not been visited.
const SCEV *Divergence::computeCommonStride(ArrayRef<Value *> Values) const {
  SmallPtrSet<const SCEV *, 2> Distinct;
  for (const Value *V : Values)
    if (!isa<UndefValue>(V) && (!isa<Instruction>(V) || Strides.contains(V)))
      Distinct.insert(getStride(V));
  return Distinct.empty()       ? Zero
         : Distinct.size() == 1 ? *Distinct.begin()
                                : nullptr;
}

/// For an instruction without a varying operand. Strides are exact modulo the
/// range of their values' type.
const SCEV *Divergence::computeLinearStride(Instruction &I) const {
  auto Get = [&](unsigned Index) { return getStride(I.getOperand(Index)); };
  auto Scale = [&](const SCEV *Stride, const SCEV *Factor) {
    return Factor ? SE.getMulExpr(Stride, Factor) : nullptr;
  };
  const APInt *Shift = nullptr;
  switch (I.getOpcode()) {
  case Instruction::Add:
    return SE.getAddExpr(Get(0), Get(1));
  case Instruction::Sub:
    return SE.getMinusSCEV(Get(0), Get(1));
  case Instruction::Mul:
    return Get(0)->isZero() ? Scale(Get(1), getInvariant(I.getOperand(0)))
                            : Scale(Get(0), getInvariant(I.getOperand(1)));
  case Instruction::Shl:
    return match(I.getOperand(1), m_APInt(Shift)) && Shift->ult(32)
               ? Scale(Get(0),
                       SE.getConstant(APInt(64, 1) << Shift->getZExtValue()))
               : nullptr;
  case Instruction::Xor:
    return match(I.getOperand(1), m_AllOnes()) ? SE.getNegativeSCEV(Get(0))
                                               : nullptr;
  case Instruction::SExt:
  case Instruction::ZExt:
    return AddressInputs.contains(&I) && isPredictable(I.getOperand(0)) &&
                   isPredictable(Get(0)) &&
                   I.getOperand(0)->getType()->isIntegerTy(32)
               ? Get(0)
               : nullptr;
  case Instruction::Trunc:
    return I.getType()->isIntegerTy(32) ? Get(0) : nullptr;
  case Instruction::Freeze:
    return Get(0);
  case Instruction::Select:
    return Get(0)->isZero() && Get(1) == Get(2) ? Get(1) : nullptr;
  case Instruction::GetElementPtr: {
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Offset(64, 0);
    if (!cast<GEPOperator>(I).collectOffset(I.getDataLayout(), 64, Indices,
                                            Offset))
      return nullptr;
    const SCEV *Sum = Get(0);
    for (const auto &[Index, Bytes] : Indices) {
      if (!isUniform(Index) && !Index->getType()->isIntegerTy(64))
        return nullptr;
      Sum = SE.getAddExpr(Sum, Scale(getStride(Index), SE.getConstant(Bytes)));
    }
    return Sum;
  }
  default:
    return nullptr;
  }
}

const SCEV *Divergence::computeStride(Instruction &I) const {
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return Lanes.mergesLanes(*Phi, Order)
               ? nullptr
               : computeCommonStride(
                     to_vector_of<Value *>(Phi->incoming_values()));
  if (all_of(I.operand_values(), [&](const Value *V) { return isUniform(V); }))
    return Zero;
  if (any_of(I.operand_values(), [&](const Value *V) { return isVarying(V); }))
    return nullptr;
  // Strides may cancel, but no other stage expects that of a uniform value.
  const SCEV *Stride = computeLinearStride(I);
  return Stride && Stride->isZero() ? nullptr : Stride;
}

bool Divergence::computePredictability(const Instruction &I) const {
  if (isVarying(&I) ||
      (isa<CallInst>(I) && !isSafeToSpeculativelyExecute(&I)) ||
      !all_of(I.operand_values(),
              [&](const Value *V) { return isPredictable(V); }))
    return false;
  // The source may never run a loop under a mask, nor end it by its bound.
  if (const auto *Phi = dyn_cast<PHINode>(&I))
    return !Inspection.mergesLanes(*Phi, Order) &&
           !(Order.Loops.isLoopHeader(I.getParent()) &&
             Inspection.isMasked(I.getParent()));
  return !Inspection.isMasked(I.getParent()) ||
         isSafeToSpeculativelyExecuteWithVariableReplaced(&I) ||
         (isa<LoadInst>(I) && isSafeToSpeculativelyExecute(&I) &&
          isa<Argument, GlobalVariable>(
              I.getOperand(0)->stripInBoundsConstantOffsets()));
}

/// Returns whether anything has changed.
bool Divergence::update(Instruction &I) {
  if (auto *Branch = dyn_cast<BranchInst>(&I);
      Branch && Branch->isConditional()) {
    Value *Condition = Branch->getCondition();
    bool Changed =
        !isUniform(Condition) && Lanes.addBranch(*I.getParent(), Order);
    return (!isPredictable(Condition) &&
            Inspection.addBranch(*I.getParent(), Order)) ||
           Changed;
  }
  if (I.getType()->isVoidTy())
    return false;
  const SCEV *Stride = computeStride(I);
  auto [Entry, Changed] = Strides.try_emplace(&I, Stride);
  if (Entry->second && Entry->second != Stride) {
    Entry->second = nullptr;
    Changed = true;
  }
  return (!computePredictability(I) && Unpredictable.insert(&I).second) ||
         Changed;
}

Divergence::Divergence(const Iteration &It)
    : It(It), SE(It.get<ScalarEvolutionAnalysis>()), Order(It), Aliases(It),
      Zero(SE.getZero(Type::getInt64Ty(SE.getContext()))) {
  for (auto [Index, Variable] : enumerate(It.Source.Inductions))
    Strides[It.getInduction(Index)] = Variable.ConstantStep
                                          ? SE.getSCEV(Variable.ConstantStep)
                                          : SE.getSCEV(It.getStep(Index));
  // Only a search reads these in its vector part, assuming they stay the same.
  for (unsigned Index : seq(It.Source.Carried.size()))
    Unpredictable.insert(It.getCarried(Index));
  findAddressInputs();
  classifyLoads();
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Instruction *I : Order.Instructions)
      Changed |= update(*I);
  requireInspectableChecks();
  if (!isPredictable(It.getBound()))
    throwRejection(describeLoop(It.Source.L.getStartLoc()) +
                   " may overwrite its bound");
}

} // namespace tessera::spmd
