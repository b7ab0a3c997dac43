#include "polyhedral/find/SwappedFields.h"
#include "polyhedral/support/Aliasing.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace tessera {

/// A base object and a byte offset.
using FieldAddress = std::pair<Value *, int64_t>;

static constexpr size_t MaxFields = 16;

/// The address of `V` if it is a simple load or store of a pointer. Null
/// otherwise.
static FieldAddress getFieldAddress(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!isa<LoadInst, StoreInst>(V) || I->isVolatile() || I->isAtomic() ||
      getLoadStoreType(I) != PointerType::get(V->getContext(), 0) ||
      getLoadStoreAddressSpace(I) != 0 ||
      getLoadStoreAlignment(I) < I->getDataLayout().getPointerABIAlignment(0))
    return {};
  int64_t Offset = 0;
  Value *Object = GetPointerBaseWithConstantOffset(
      getLoadStorePointerOperand(I), Offset, I->getDataLayout());
  return {Object, Offset};
}

/// The single store to each field that every iteration assigns from another
/// field or from a variable.
using FieldStores = MapVector<FieldAddress, StoreInst *>;

static FieldStores findFieldStores(const Loop &L, const DominatorTree &DT) {
  FieldStores Found;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (FieldAddress To = getFieldAddress(&I);
          isa<StoreInst>(I) && To.first && L.isLoopInvariant(To.first) &&
          DT.dominates(Block, L.getLoopLatch()))
        if (L.isLoopInvariant(I.getOperand(0)) ||
            !Found.insert({To, cast<StoreInst>(&I)}).second)
          return {};
  if (Found.size() > MaxFields ||
      !all_of(make_second_range(Found), [&](StoreInst *Store) {
        Value *Moved = Store->getValueOperand();
        return Found.contains(getFieldAddress(Moved)) ||
               (isa<PHINode>(Moved) &&
                cast<PHINode>(Moved)->getParent() == L.getHeader());
      }))
    return {};
  return Found;
}

/// Whether only their own loads and stores access the fields in `Stores`. Two
/// swapped fields may alias: then both hold the same pointer throughout.
static bool arePromotable(const FieldStores &Stores, const Loop &L,
                          AAResults &Aliases) {
  auto GetSourceField = [&](const FieldAddress &To) {
    StoreInst *Store = Stores.lookup(To);
    return Store ? getFieldAddress(Store->getValueOperand()) : FieldAddress();
  };
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (I.mayThrow() || (!I.willReturn() && !getErrnoValue(I)))
        return false;
      FieldAddress Accessed = getFieldAddress(&I);
      // A load from one of the fields is checked through the store to that
      // field.
      if (!I.mayReadOrWriteMemory() || isHint(I) || getErrnoValue(I) ||
          (isa<LoadInst>(I) && Stores.contains(Accessed)))
        continue;
      for (const auto &[To, Store] : Stores) {
        bool IsSwapWithTo = Stores.lookup(Accessed) == &I &&
                            Accessed == GetSourceField(To) &&
                            GetSourceField(Accessed) == To;
        if (Accessed != To && !IsSwapWithTo &&
            isModOrRefSet(
                getLoopModRefInfo(Aliases, I, MemoryLocation::get(Store))))
          return false;
      }
    }
  return true;
}

/// Emits, before `L`, the condition that `L` executes at least once.
static Value *emitEntryCondition(const Loop &L, IRBuilder<> &B) {
  ValueToValueMapTy Map;
  for (Instruction &I : drop_end(*L.getHeader())) {
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      Map[Phi] = Phi->getIncomingValueForBlock(L.getLoopPreheader());
      continue;
    }
    Instruction *Copy = B.Insert(I.clone());
    RemapInstruction(Copy, Map,
                     RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    Map[&I] = Copy;
  }
  auto *Branch = cast<BranchInst>(L.getHeader()->getTerminator());
  Value *Test = Branch->getCondition();
  if (Value *Copy = Map.lookup(Test))
    Test = Copy;
  return L.contains(Branch->getSuccessor(0)) ? Test : B.CreateNot(Test);
}

static bool localizeFields(const Loop &L, AAResults &Aliases,
                           const DominatorTree &DT) {
  BasicBlock *Header = L.getHeader();
  // The header would read the local variables even if no iteration initializes
  // them.
  if (L.isInnermost() || !L.isLoopSimplifyForm() ||
      L.getExitingBlock() != Header || !L.getExitBlock() ||
      !isa<BranchInst>(Header->getTerminator()) ||
      any_of(*Header, [](Instruction &I) {
        return I.mayHaveSideEffects() || getFieldAddress(&I).first;
      }))
    return false;
  FieldStores Stores = findFieldStores(L, DT);
  if (Stores.empty() || !arePromotable(Stores, L, Aliases))
    return false;

  BasicBlock &Entry = Header->getParent()->getEntryBlock();
  IRBuilder<> EntryBuilder(&Entry, Entry.begin());
  IRBuilder<> PreheaderBuilder(L.getLoopPreheader()->getTerminator());
  IRBuilder<> ExitBuilder(L.getExitBlock(),
                          L.getExitBlock()->getFirstInsertionPt());
  Type *Pointer = EntryBuilder.getPtrTy();
  Value *IsEntered = emitEntryCondition(L, PreheaderBuilder);
  DenseMap<FieldAddress, Value *> Locals;
  for (const FieldAddress &Address : make_first_range(Stores)) {
    Value *Local = Locals[Address] = EntryBuilder.CreateAlloca(Pointer);
    // A zero-trip loop accesses no field.
    Value *Field = PreheaderBuilder.CreateSelect(
        IsEntered,
        PreheaderBuilder.CreatePtrAdd(
            Address.first, PreheaderBuilder.getInt64(Address.second)),
        EntryBuilder.CreateAlloca(Pointer));
    PreheaderBuilder.CreateStore(PreheaderBuilder.CreateLoad(Pointer, Field),
                                 Local);
    ExitBuilder.CreateStore(ExitBuilder.CreateLoad(Pointer, Local), Field);
  }
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (Value *Local = Locals.lookup(getFieldAddress(&I)))
        I.setOperand(isa<StoreInst>(I) ? 1 : 0, Local);
  return true;
}

bool localizeSwappedFields(Function &F, FunctionAnalysisManager &FAM) {
  bool Changed = false;
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    Changed |= localizeFields(*L, FAM.getResult<AAManager>(F),
                              FAM.getResult<DominatorTreeAnalysis>(F));
  return Changed;
}

} // namespace tessera
