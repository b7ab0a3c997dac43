#include "polyhedral/spmd/Tail.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera::spmd {

/// The phis whose values depend on which way the branch of `Block` goes.
static SmallVector<Instruction *>
collectDependentPhis(BasicBlock &Block, const BlockOrder &Order) {
  SmallVector<Instruction *> Phis(
      make_pointer_range(Order.getJoin(Block)->phis()));
  for (BasicBlock *Controlled : Order.collectControlledBlocks(Block))
    append_range(Phis, make_pointer_range(Controlled->phis()));
  return Phis;
}

void Tail::add(Value *V) {
  if (Members.insert(V).second)
    Pending.push_back(V);
}

bool Tail::hasAccessTo(const Footprint &Array) const {
  return any_of(Array.Accesses,
                [&](const Instruction *I) { return contains(I); });
}

bool Tail::containsAll(const Footprint &Array) const {
  return all_of(Array.Accesses,
                [&](const Instruction *I) { return contains(I); });
}

bool Tail::hasCheckedStoreTo(unsigned Index) const {
  return any_of(Shapes.Order.Instructions, [&](const Instruction *I) {
    return isa<StoreInst>(I) && is_contained(collectCheckedArrays(*I), Index);
  });
}

bool Tail::mayStopEarly() const {
  return any_of(Shapes.Order.Instructions, [&](const Instruction *I) {
    return isa<StoreInst>(I) && !collectCheckedArrays(*I).empty();
  });
}

bool Tail::isSharedVectorStore(const Instruction &I) const {
  return isa<StoreInst>(I) && !contains(&I) && !Arrays.get(I).isPrivate();
}

bool Tail::canAbandonAt(const Instruction &I) const {
  return none_of(Shapes.Order.Instructions, [&](const Instruction *Store) {
    return isSharedVectorStore(*Store) && Shapes.Order.mayPrecede(*Store, I);
  });
}

SmallVector<unsigned>
Tail::collectCheckedArrays(const Instruction &Access) const {
  unsigned Own = Arrays.getIndex(Access);
  SmallVector<unsigned> Checked;
  // Whatever a load of the tail may alias is stored by the tail too.
  if (Arrays.All[Own].isBounded() ||
      (contains(&Access) && isa<LoadInst>(Access)))
    return Checked;
  for (auto [Index, Array] : enumerate(Arrays.All)) {
    bool IsRelevant =
        contains(&Access)
            ? any_of(Array.Accesses,
                     [&](const Instruction *I) {
                       return !contains(I) ||
                              (isa<LoadInst>(I) && Shapes.isPredictable(I));
                     })
            : Array.IsWritten;
    if (Array.isBounded() && Arrays.mayConflict(Own, Index) && IsRelevant)
      Checked.push_back(Index);
  }
  return Checked;
}

/// The vector part runs before the tail. So an access that must follow
/// `Access`, which is in the tail, joins it.
void Tail::addConflictingAccesses(const Instruction &Access) {
  unsigned Own = Arrays.getIndex(Access);
  for (auto [Index, Array] : enumerate(Arrays.All)) {
    // The inspector shows that distinct bounded arrays are disjoint.
    if (!Arrays.mayConflict(Own, Index) ||
        (Index != Own && Array.isBounded() && Arrays.All[Own].isBounded()))
      continue;
    for (Instruction *Other : Array.Accesses) {
      if (!isa<StoreInst>(Access) && !isa<StoreInst>(Other))
        continue;
      // The tail can stop after an iteration that overwrites what later lanes
      // have loaded, but it cannot undo their stores.
      bool IsUnchecked = Index != Own && !Arrays.All[Own].isBounded() &&
                         (isa<StoreInst>(Other) || !Array.isBounded());
      if (IsUnchecked && Array.Where == Placement::Scratch)
        throwRejection("the access" + formatLine(Access.getDebugLoc()) +
                           " may overlap a scratch array",
                       "declare the array 'restrict'");
      if (IsUnchecked || Shapes.Order.mayPrecede(Access, *Other))
        add(Other);
    }
  }
}

void Tail::propagate() {
  const BlockOrder &Order = Shapes.Order;
  auto AddBlocks = [&](ArrayRef<BasicBlock *> Blocks) {
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : *Block)
        add(&I);
  };
  SmallPtrSet<const Loop *, 4> AddedLoops;
  auto AddLoopAround = [&](const Instruction &I) {
    if (const Loop *L = Order.getOutermostLoop(I);
        L && AddedLoops.insert(L).second)
      AddBlocks(L->getBlocks());
  };
  while (!Pending.empty()) {
    Value *V = Pending.pop_back_val();
    for (User *U : V->users())
      add(U);
    auto *I = dyn_cast<Instruction>(V);
    if (!I)
      continue;
    AddLoopAround(*I);
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (const BasicBlock *From : Phi->blocks())
        AddLoopAround(From->back());
    if (I->isTerminator() && I->getNumSuccessors() > 1) {
      AddBlocks(Order.collectControlledBlocks(*I->getParent()));
      for (PHINode &Phi : Order.getJoin(*I->getParent())->phis())
        add(&Phi);
    }
    if (isa<LoadInst, StoreInst>(I))
      addConflictingAccesses(*I);
    // The last call that fails decides the value of `errno`.
    if (maySetErrno(*I))
      for (Instruction *Other : Order.Instructions)
        if (maySetErrno(*Other) &&
            (!getErrnoValue(*I) || getErrnoValue(*I) != getErrnoValue(*Other)))
          add(Other);
  }
}

/// If the check of an unbounded access fails, the original loop repeats the
/// group's remaining iterations. None of their stores must have run by then.
void Tail::addStoresBeforeChecks() {
  const BlockOrder &Order = Shapes.Order;
  for (const Instruction *Access : Order.Instructions)
    if (isa<LoadInst, StoreInst>(Access) &&
        !collectCheckedArrays(*Access).empty())
      for (Instruction *Store : Order.Instructions)
        if (isSharedVectorStore(*Store) &&
            (contains(Access) || Order.mayPrecede(*Store, *Access)))
          add(Store);
}

/// Whether `I` may trap or not return, if an operand is wrong.
bool Tail::mayFail(Instruction &I) const {
  auto MayTrap = [&](const Instruction &Other) {
    return !contains(&Other) &&
           (Other.isIntDivRem() || isa<LoadInst, StoreInst>(Other) ||
            (isa<CallInst>(Other) && !isa<IntrinsicInst>(Other) &&
             !isMathCall(Other) && !Shapes.It.isMarker(Other)));
  };
  if (!I.isTerminator())
    return MayTrap(I);
  return !contains(&I) &&
         any_of(Shapes.Order.collectControlledBlocks(*I.getParent()),
                [&](const BasicBlock *Block) {
                  return any_of(*Block, MayTrap) ||
                         (Shapes.Order.Loops.isLoopHeader(Block) &&
                          !contains(&Block->front()));
                });
}

/// Moves the instructions to the tail that may fail on a stale value of `Load`.
void Tail::addCriticalUses(Instruction &Load) {
  SetVector<Instruction *> Derived;
  Derived.insert(&Load);
  for (size_t Index = 0; Index < Derived.size(); ++Index)
    for (User *U : Derived[Index]->users()) {
      auto *I = cast<Instruction>(U);
      if (isCheckMarker(*I) || Derived[Index] == Shapes.It.getBound())
        throwRejection(
            "a store at an index from data may overwrite the value read" +
                formatLine(Load.getDebugLoc()),
            "copy that value to a local variable");
      if (mayFail(*I))
        add(I);
      else if (I->isTerminator())
        Derived.insert_range(
            collectDependentPhis(*I->getParent(), Shapes.Order));
      Derived.insert(I);
    }
}

/// An unbounded store of the tail may overwrite what later lanes have loaded.
/// Until the tail notices, they must only compute with it.
void Tail::addUsesOfExposedLoads() {
  for (auto [Index, Array] : enumerate(Arrays.All))
    if (hasCheckedStoreTo(Index))
      for (Instruction *Load : Array.Accesses)
        if (isa<LoadInst>(Load))
          addCriticalUses(*Load);
}

bool Tail::matchSearch() const {
  const Iteration &It = Shapes.It;
  // The first lane loads the same, as in `a[i] < a[best]`.
  auto IsHarmless = [&](const Instruction &I) {
    if (!isa<LoadInst>(I))
      return !I.mayReadOrWriteMemory() &&
             isSafeToSpeculativelyExecuteWithVariableReplaced(&I);
    return Shapes.isUniform(&I) &&
           none_of(seq(Arrays.All.size()), [&](unsigned Other) {
             return Arrays.mayConflict(Arrays.getIndex(I), Other);
           });
  };
  bool OnlySelects =
      all_of(Shapes.Order.Instructions, [&](const Instruction *I) {
        return !contains(I) || It.isMarker(*I) ||
               (!Shapes.Lanes.isMasked(I->getParent()) && IsHarmless(*I));
      });
  return OnlySelects && contains(It.End) &&
         all_of(seq(It.Source.Carried.size()), [&](unsigned Index) {
           if (!contains(It.getCarried(Index)))
             return true;
           const auto *Next = dyn_cast<Instruction>(It.getNextCarried(Index));
           const auto *Call = dyn_cast_or_null<IntrinsicInst>(Next);
           bool IsExtremum =
               Call && (isa<MinMaxIntrinsic>(Call) ||
                        is_contained({Intrinsic::minnum, Intrinsic::maxnum},
                                     Call->getIntrinsicID()));
           return (IsExtremum || isa_and_present<SelectInst>(Next)) &&
                  is_contained(Next->operands(), It.getCarried(Index)) &&
                  // A conditional sum is a select too, and changes in most
                  // groups.
                  none_of(It.getCarried(Index)->users(),
                          IsaPred<BinaryOperator>);
         });
}

Tail::Tail(const Divergence &Shapes, const Footprints &Arrays)
    : Shapes(Shapes), Arrays(Arrays) {
  const Iteration &It = Shapes.It;
  for (unsigned Index : seq(It.Source.Carried.size())) {
    if (It.getNextCarried(Index) == It.getCarried(Index) &&
        It.getCarried(Index)->hasOneUse())
      continue;
    add(It.getCarried(Index));
    add(It.End);
  }
  for (const Footprint &Array : Arrays.All)
    if (Array.IsSequential)
      for (Instruction *Access : Array.Accesses)
        add(Access);
  for (bool IsComplete = false; !IsComplete; IsComplete = Pending.empty()) {
    propagate();
    addStoresBeforeChecks();
    if (Pending.empty())
      addUsesOfExposedLoads();
  }
  if (any_of(Arrays.All, [&](const Footprint &Array) {
        return Array.Row && (contains(Array.Row) ||
                             hasCheckedStoreTo(Arrays.getIndex(*Array.Row)));
      }))
    throwRejection("it may overwrite the pointers to its rows");
  IsSearch = matchSearch();
}

} // namespace tessera::spmd
