#include "polyhedral/spmd/Footprints.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace tessera::spmd {

static constexpr size_t MaxFootprintCount = 128;

uint64_t getAccessBytes(const Instruction &Access) {
  return Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
}

std::pair<const Value *, int64_t>
splitConstantOffset(const Instruction &Access) {
  const Value *Address = getLoadStorePointerOperand(&Access);
  int64_t Offset = 0;
  while (const auto *Step = dyn_cast<GetElementPtrInst>(Address)) {
    APInt Own(64, 0);
    if (!Step->accumulateConstantOffset(Access.getDataLayout(), Own) ||
        !Own.isSignedIntN(32) ||
        Own.srem(static_cast<int64_t>(getAccessBytes(Access))))
      break;
    Offset += Own.getSExtValue();
    Address = Step->getPointerOperand();
  }
  return {Address, Offset};
}

std::optional<int64_t> getElementStride(const SCEV *Stride,
                                        const Instruction &Access) {
  const auto *Constant = dyn_cast_or_null<SCEVConstant>(Stride);
  auto Bytes = static_cast<int64_t>(getAccessBytes(Access));
  if (!Constant || Constant->getAPInt().getSExtValue() % Bytes)
    return std::nullopt;
  return Constant->getAPInt().getSExtValue() / Bytes;
}

/// The step of `Expression` in `L`, which is zero if it is invariant, and null
/// if it is not affine.
static const SCEV *getStepIn(const SCEV *Expression, const Loop &L,
                             ScalarEvolution &SE) {
  if (SE.isLoopInvariant(Expression, &L))
    return SE.getZero(SE.getEffectiveSCEVType(Expression->getType()));
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Expression);
  return Recurrence && Recurrence->getLoop() == &L && Recurrence->isAffine()
             ? Recurrence->getStepRecurrence(SE)
             : nullptr;
}

bool widenExtent(Extent &Covered, const Loop &L, const SCEV *BackedgeCount,
                 ScalarEvolution &SE) {
  const SCEV *Step = getStepIn(Covered.Begin, L, SE);
  if (!Step || !SE.isLoopInvariant(Covered.Size, &L))
    return false;
  if (!Step->isZero()) {
    if (isa<SCEVCouldNotCompute>(BackedgeCount) ||
        SE.getTypeSizeInBits(BackedgeCount->getType()) > 64)
      return false;
    // A loop that an exit on data ends may have a bound that overflows. This
    // many bytes cover any address space.
    const SCEV *MaxBytes = SE.getConstant(Step->getType(), int64_t{1} << 57);
    const SCEV *Magnitude = SE.getAbsExpr(Step, /*IsNSW=*/false);
    const SCEV *Count =
        SE.getUMinExpr(SE.getNoopOrZeroExtend(BackedgeCount, Step->getType()),
                       SE.getUDivExpr(MaxBytes, Magnitude));
    const SCEV *Backward = SE.getSMinExpr(Step, SE.getZero(Step->getType()));
    Covered.Begin =
        SE.getAddExpr(cast<SCEVAddRecExpr>(Covered.Begin)->getStart(),
                      SE.getMulExpr(Backward, Count));
    Covered.Size = SE.getAddExpr(Covered.Size, SE.getMulExpr(Magnitude, Count));
  }
  Covered.Anchor = L.getLoopPreheader()->getTerminator();
  return true;
}

/// A uniform bound of the backedge count of `L` that the inspector can compute.
static const SCEV *findBackedgeCount(const Loop &L, const Divergence &Shapes) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  for (BasicBlock *Block : Exiting)
    if (const SCEV *Count = Shapes.SE.getExitCount(&L, Block);
        !isa<SCEVCouldNotCompute>(Count) && Shapes.isUniform(Count))
      return Count;
  return Shapes.SE.getCouldNotCompute();
}

/// Whether a loop with that step seems to stay between two iterations.
static bool staysInCell(const SCEV *Step, const SCEV *Stride) {
  const auto *ConstantStep = dyn_cast<SCEVConstant>(Step);
  const auto *ConstantStride = dyn_cast<SCEVConstant>(Stride);
  return ConstantStep &&
         (!ConstantStride || ConstantStride->isZero() ||
          ConstantStep->getAPInt().abs().ult(ConstantStride->getAPInt().abs()));
}

/// Widens the extent over as many loops as possible, so that the inspector need
/// not run them.
static Sweep computeSweep(Instruction &Access, const SCEV *Begin,
                          const SCEV *Stride, const Divergence &Shapes) {
  ScalarEvolution &SE = Shapes.SE;
  const DominatorTree &DT = Shapes.It.get<DominatorTreeAnalysis>();
  Extent Element{&Access, Begin,
                 SE.getConstant(Begin->getType(), getAccessBytes(Access))};
  Sweep Covered{Element, Element};
  for (const Loop *L = Shapes.Order.Loops.getLoopFor(Access.getParent()); L;
       L = L->getParentLoop()) {
    bool RunsEachIteration =
        L->getExitingBlock() == L->getLoopLatch() &&
        DT.dominates(Covered.Anchor->getParent(), L->getLoopLatch());
    const SCEV *Step = getStepIn(Covered.Cell.Begin, *L, SE);
    const SCEV *Count = findBackedgeCount(*L, Shapes);
    Sweep Wider = Covered;
    if (!Step ||
        !(RunsEachIteration || Shapes.Inspection.isMasked(L->getHeader())) ||
        !all_of(
            Covered.CellSteps,
            [&](const SCEV *Inner) { return SE.isLoopInvariant(Inner, L); }) ||
        !widenExtent(Wider, *L, Count, SE) ||
        !widenExtent(Wider.Cell, *L,
                     staysInCell(Step, Stride) ? Count
                                               : SE.getZero(Step->getType()),
                     SE))
      break;
    if (!staysInCell(Step, Stride))
      Wider.CellSteps.push_back(Step);
    Covered = Wider;
  }
  return Covered;
}

/// The load of `Object`, if each iteration loads it from its own entry of a
/// table.
static LoadInst *matchRowPointer(const Value *Object,
                                 const Divergence &Shapes) {
  auto *Load = const_cast<LoadInst *>(dyn_cast<LoadInst>(Object));
  if (!Load || Shapes.Inspection.isMasked(Load->getParent()) ||
      Shapes.mayFollowStore(*Load))
    return nullptr;
  Value *Entry = Load->getPointerOperand();
  const Loop *Outermost = Shapes.Order.getOutermostLoop(*Load);
  bool IsRow = !Shapes.isUniform(Entry) && Shapes.isPredictable(Entry) &&
               Shapes.isPredictable(Shapes.getStride(Entry)) &&
               Shapes.isPredictable(Shapes.SE.getSCEV(Entry)) &&
               (!Outermost ||
                Shapes.SE.isLoopInvariant(Shapes.SE.getSCEV(Entry), Outermost));
  return IsRow ? Load : nullptr;
}

/// Neighbouring fields and unrolled loops share one sweep. Returns whether
/// `Earlier` now covers `Later`.
static bool mergeSweeps(Sweep &Earlier, const Sweep &Later, const SCEV *Stride,
                        ScalarEvolution &SE) {
  if (Earlier.Anchor->getParent() != Later.Anchor->getParent() ||
      Earlier.CellSteps != Later.CellSteps)
    return false;
  Sweep Merged = Earlier;
  auto Merge = [&](Extent &Into, const Extent &From) {
    std::optional<APInt> Offset =
        SE.computeConstantDifference(From.Begin, Into.Begin);
    std::optional<APInt> Growth =
        SE.computeConstantDifference(From.Size, Into.Size);
    if (!Offset || !Growth || Offset->abs().ugt(1 << 12) ||
        !staysInCell(SE.getConstant(*Offset), Stride))
      return false;
    APInt Before = APIntOps::smin(*Offset, APInt(64, 0));
    APInt After = APIntOps::smax(*Offset + *Growth, APInt(64, 0));
    Into.Begin = SE.getAddExpr(Into.Begin, SE.getConstant(Before));
    Into.Size = SE.getAddExpr(Into.Size, SE.getConstant(After - Before));
    return true;
  };
  if (!Merge(Merged, Later) || !Merge(Merged.Cell, Later.Cell))
    return false;
  Earlier = Merged;
  return true;
}

void Footprints::addAccess(Instruction &Access) {
  Value *Address = getLoadStorePointerOperand(&Access);
  Footprint Key{getAccessedObject(Access)};
  Type *Word = Type::getInt64Ty(Access.getContext());
  const SCEV *Begin = SE.getSCEV(Address);
  if (LoadInst *Row = matchRowPointer(Key.Object, Shapes);
      Row && SE.getPointerBase(Begin) == SE.getSCEV(Row) &&
      Shapes.isUniform(SE.removePointerBase(Begin))) {
    Begin = SE.removePointerBase(Begin);
    Key.Row = Row;
    Key.Stride = SE.getZero(Word);
  } else {
    Begin = SE.getPtrToIntExpr(Begin, Word);
    Key.Stride =
        isa<SCEVCouldNotCompute>(Begin) ? nullptr : Shapes.getStride(Address);
  }
  Sweep Covered;
  if (Key.Stride)
    Covered = computeSweep(Access, Begin, Key.Stride, Shapes);
  auto IsPredictable = [&] {
    return all_of(Covered.getExpressions(),
                  [&](const SCEV *Part) { return Shapes.isPredictable(Part); });
  };
  if (Key.Stride && !Key.Row && !IsPredictable()) {
    Extent Element{&Access, SE.getPtrToIntExpr(SE.getUnknown(Address), Word),
                   SE.getConstant(Word, getAccessBytes(Access))};
    Covered = {Element, Element};
  }
  if (!Key.Stride || isa<AllocaInst>(Key.Object) ||
      !Shapes.isPredictable(Key.Stride) || !IsPredictable())
    Key = {Key.Object};

  // The fields of a structure that no store aliases stay apart from the others.
  auto IsUniformLoad = [&](const Instruction &I) {
    return isa<LoadInst>(I) && Shapes.isUniform(&I);
  };
  auto GetEntry = [&](LoadInst *Row) {
    return SE.getSCEV(Row->getPointerOperand());
  };
  auto Found = find_if(All, [&](const Footprint &Other) {
    return Key.Row && Other.Row
               ? GetEntry(Key.Row) == GetEntry(Other.Row)
               : Key.Object == Other.Object && Key.Row == Other.Row &&
                     Key.Stride == Other.Stride &&
                     (!Key.Stride || IsUniformLoad(Access) ==
                                         IsUniformLoad(*Other.Accesses[0]));
  });
  if (Found == All.end()) {
    Key.ElementBytes = getAccessBytes(Access);
    Found = All.insert(All.end(), Key);
  }
  Indices[&Access] = Found - All.begin();
  Found->Accesses.push_back(&Access);
  Found->IsWritten |= isa<StoreInst>(Access);
  if (Found->ElementBytes != getAccessBytes(Access))
    Found->ElementBytes = 0;
  if (!Found->isBounded())
    return;
  if (none_of(Found->Extents, [&](Sweep &Earlier) {
        return mergeSweeps(Earlier, Covered, Key.Stride, SE);
      }))
    Found->Extents.push_back(Covered);
}

void Footprints::findConflicts() {
  // One access of each kind stands for the others.
  std::vector<
      SmallMapVector<std::pair<AliasOracle::Key, unsigned>, Instruction *, 2>>
      Kinds(All.size());
  for (auto [Array, Own] : zip(All, Kinds))
    for (Instruction *Access : Array.Accesses)
      Own.try_emplace({AliasOracle::getKey(*Access), Access->getOpcode()},
                      Access);
  auto IsLocal = [&](unsigned Index) {
    return isa<AllocaInst>(All[Index].Object);
  };
  for (unsigned Written : seq(All.size()))
    for (Instruction *Store : make_second_range(Kinds[Written]))
      for (unsigned Other : seq(All.size()))
        if (isa<StoreInst>(Store) &&
            (Other == Written || !(IsLocal(Written) || IsLocal(Other))) &&
            any_of(make_second_range(Kinds[Other]),
                   [&](const Instruction *Access) {
                     return Shapes.Aliases.mayAlias(*Store, *Access);
                   })) {
          Conflicts.insert({Written, Other});
          Conflicts.insert({Other, Written});
        }
}

/// `Address` in the first iteration of all inner loops, as if no integer
/// wrapped around.
static const SCEV *getFirstAddress(const SCEV *Address, ScalarEvolution &SE) {
  if (isa<SCEVAddRecExpr, SCEVIntegralCastExpr>(Address))
    return getFirstAddress(Address->operands()[0], SE);
  if (!isa<SCEVAddExpr, SCEVMulExpr>(Address))
    return Address->getType()->isPointerTy()
               ? Address
               : SE.getTruncateOrSignExtend(Address,
                                            Type::getInt64Ty(SE.getContext()));
  SmallVector<const SCEV *> Operands;
  for (const SCEV *Operand : Address->operands())
    Operands.push_back(getFirstAddress(Operand, SE));
  if (isa<SCEVAddExpr>(Address))
    return SE.getAddExpr(Operands);
  // Scalar evolution does not distribute a product over a sum.
  const SCEV *Product = Operands.pop_back_val();
  for (const SCEV *Factor : Operands) {
    SmallVector<const SCEV *> Terms;
    auto GetTerms = [](const SCEV *const &Sum) {
      return isa<SCEVAddExpr>(Sum) ? Sum->operands() : ArrayRef(Sum);
    };
    for (const SCEV *Left : GetTerms(Product))
      for (const SCEV *Right : GetTerms(Factor))
        Terms.push_back(SE.getMulExpr(Left, Right));
    Product = SE.getAddExpr(Terms);
  }
  return Product;
}

/// Whether an access seems to touch what a neighbouring iteration stores. This
/// only saves a kernel whose check would always fail.
bool Footprints::hasLikelyDependence(const Footprint &Array) const {
  constexpr int64_t MaxDistance = 3;
  constexpr unsigned MaxExpressionSize = 40;
  auto GetFirst = [&](const Instruction *Access) {
    return SE.getSCEV(const_cast<Value *>(getLoadStorePointerOperand(Access)));
  };
  const Instruction *Store = *find_if(Array.Accesses, IsaPred<StoreInst>);
  // The address of the store in other iterations.
  SmallPtrSet<const SCEV *, 8> Neighbours;
  for (int64_t Distance = -MaxDistance; Distance <= MaxDistance; ++Distance) {
    ValueToSCEVMapTy Advanced;
    for (unsigned Index : seq(Shapes.It.Source.Inductions.size())) {
      Argument *Variable = Shapes.It.getInduction(Index);
      const SCEV *Step = Shapes.getStride(Variable);
      Advanced[Variable] =
          SE.getAddExpr(SE.getSCEV(Variable),
                        SE.getTruncateOrNoop(
                            SE.getMulExpr(Step, SE.getConstant(Step->getType(),
                                                               Distance, true)),
                            SE.getEffectiveSCEVType(Variable->getType())));
    }
    if (Distance && GetFirst(Store)->getExpressionSize() <= MaxExpressionSize)
      Neighbours.insert(getFirstAddress(
          SCEVParameterRewriter::rewrite(GetFirst(Store), SE, Advanced), SE));
  }
  // An opaque address is the same expression in all iterations.
  if (Neighbours.size() == 1)
    return false;
  const auto *Stride = dyn_cast<SCEVConstant>(Array.Stride);
  uint64_t MaxOffset = Stride ? 0 : 16;
  return any_of(Array.Accesses, [&](const Instruction *Access) {
    if (GetFirst(Access)->getExpressionSize() > MaxExpressionSize)
      return false;
    const SCEV *Address = getFirstAddress(GetFirst(Access), SE);
    return any_of(Neighbours, [&](const SCEV *Neighbour) {
      std::optional<APInt> Offset =
          SE.computeConstantDifference(Address, Neighbour);
      return Offset && Offset->abs().ule(MaxOffset);
    });
  });
}

/// The inspector checks that each element is written before it is read.
bool Footprints::isScratch(const Footprint &Array) const {
  const Instruction *First = Array.Accesses.front();
  return Array.ElementBytes && isa<StoreInst>(First) &&
         !Shapes.Inspection.isMasked(First->getParent()) &&
         all_of(Array.Accesses, [&](const Instruction *Access) {
           return Shapes.isPredictable(getLoadStorePointerOperand(Access)) &&
                  getLoadStoreAlignment(Access) >= Array.ElementBytes;
         });
}

/// Whether each lane walks a dense row of its own, more than once. All of the
/// row's extent must be safe to load.
bool Footprints::isWorthPacking(const Footprint &Array) const {
  if (!Array.ElementBytes || (!Array.Row && Array.Stride->isZero()) ||
      (!Array.Row && getElementStride(Array.Stride, *Array.Accesses[0]) == 1))
    return false;
  unsigned PassCount = 0;
  for (Instruction *Access : Array.Accesses) {
    if (Shapes.Inspection.isMasked(Access->getParent()) ||
        getLoadStoreAlignment(Access) < Array.ElementBytes)
      return false;
    const SCEV *Address = SE.getSCEV(getLoadStorePointerOperand(Access));
    if (Array.Row)
      Address = SE.removePointerBase(Address);
    bool IsWalked = false;
    for (const Loop *L = Shapes.Order.Loops.getLoopFor(Access->getParent()); L;
         L = L->getParentLoop()) {
      const SCEV *Step = getStepIn(Address, *L, SE);
      if (!Step)
        return false;
      if (Step->isZero()) {
        PassCount += 2;
        continue;
      }
      std::optional<int64_t> Elements = getElementStride(Step, *Access);
      if (!IsWalked && (!Elements || std::abs(*Elements) > 4))
        return false;
      IsWalked = true;
      Address = cast<SCEVAddRecExpr>(Address)->getStart();
    }
  }
  return PassCount > 1;
}

void Footprints::choosePlacement(Footprint &Array) const {
  if (isa<AllocaInst>(Array.Object)) {
    Array.Where = Placement::Local;
    if (!Array.ElementBytes ||
        any_of(Array.Accesses, [&](const Instruction *Access) {
          return getLoadStoreAlignment(Access) < Array.ElementBytes;
        }))
      throwRejection("a local array has elements of several sizes");
  } else if (!Array.IsWritten) {
    if (Array.isBounded() && isWorthPacking(Array))
      Array.Where = Placement::Packed;
  } else if (!Array.isBounded()) {
    Array.IsSequential = true;
  } else if (!Array.Row && !Array.Stride->isZero()) {
    Array.IsSequential |= hasLikelyDependence(Array);
  } else if (!Array.Row && !Array.IsSequential && isScratch(Array)) {
    Array.Where = Placement::Scratch;
  } else {
    Array.IsSequential |= !Array.Row;
  }
}

/// Every access to a local variable must be known as one.
static void requireDirectAccesses(const AllocaInst &Local) {
  SmallSetVector<const Value *, 16> Pointers;
  Pointers.insert(&Local);
  for (size_t Index = 0; Index < Pointers.size(); ++Index)
    for (const Use &U : Pointers[Index]->uses()) {
      const auto *I = cast<Instruction>(U.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst>(I))
        Pointers.insert(I);
      else if (!isa<ICmpInst>(I) &&
               !(isa<LoadInst, StoreInst>(I) &&
                 U.getOperandNo() == I->getNumOperands() - 1 &&
                 getAccessedObject(*I) == &Local))
        throwRejection("the address of a local array escapes" +
                       formatLine(I->getDebugLoc()));
    }
}

Footprints::Footprints(const Divergence &Shapes)
    : Shapes(Shapes), SE(Shapes.SE) {
  for (Instruction *I : Shapes.Order.Instructions) {
    if (isa<LoadInst, StoreInst>(I))
      addAccess(*I);
    else if (const auto *Local = dyn_cast<AllocaInst>(I))
      requireDirectAccesses(*Local);
    if (All.size() > MaxFootprintCount)
      throwRejection("it accesses more than " + Twine(MaxFootprintCount) +
                     " arrays");
  }
  findConflicts();
  // No check could tell the parts of one array apart.
  auto GetOwner = [](const Footprint &Array) {
    return Array.Row ? getAccessedObject(*Array.Row) : Array.Object;
  };
  for (auto [First, Second] : Conflicts)
    if (First != Second && GetOwner(All[First]) == GetOwner(All[Second]) &&
        !All[First].Row == !All[Second].Row)
      All[First].IsSequential = true;
  for (Footprint &Array : All)
    choosePlacement(Array);
}

} // namespace tessera::spmd
