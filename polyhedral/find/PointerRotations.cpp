#include "polyhedral/find/PointerRotations.h"
#include "polyhedral/find/Region.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

static constexpr size_t MaxCycleLength = 4;

/// Header phis, each of which takes the value of the next. Empty if `L` has no
/// such cycle.
static SmallVector<PHINode *> findCycle(const Loop &L) {
  if (!L.isLoopSimplifyForm())
    return {};
  for (PHINode &First : L.getHeader()->phis()) {
    SmallVector<PHINode *> Phis;
    for (PHINode *Phi = &First; Phi && Phi->getParent() == L.getHeader() &&
                                Phi->getType()->isPointerTy() &&
                                Phis.size() < MaxCycleLength;) {
      Phis.push_back(Phi);
      Phi = dyn_cast<PHINode>(Phi->getIncomingValueForBlock(L.getLoopLatch()));
      if (Phi == &First)
        return Phis;
    }
  }
  return {};
}

bool rotatesPointers(const Loop &L) { return !findCycle(L).empty(); }

/// Creates a table of `Pointers`, initialized in the preheader of `L`.
static AllocaInst *createTable(const Loop &L, ArrayRef<Value *> Pointers,
                               SmallVectorImpl<StoreInst *> &Stores) {
  BasicBlock &Entry = L.getHeader()->getParent()->getEntryBlock();
  Type *Pointer = Pointers.front()->getType();
  AllocaInst *Table =
      IRBuilder<>(&Entry, Entry.begin())
          .CreateAlloca(ArrayType::get(Pointer, Pointers.size()));
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  for (auto [Index, Start] : enumerate(Pointers))
    Stores.push_back(
        B.CreateStore(Start, B.CreateConstGEP1_64(Pointer, Table, Index)));
  return Table;
}

/// Loads `Table[(Step + Offset) % size]`.
static LoadInst *createTableLoad(IRBuilder<> &B, AllocaInst *Table, Value *Step,
                                 uint64_t Offset) {
  Type *Pointer = Table->getAllocatedType()->getArrayElementType();
  uint64_t Size = Table->getAllocatedType()->getArrayNumElements();
  Value *TableIndex = B.CreateAdd(Step, B.getInt64(Offset));
  TableIndex = isPowerOf2_64(Size) ? B.CreateAnd(TableIndex, Size - 1)
                                   : B.CreateURem(TableIndex, B.getInt64(Size));
  return B.CreateLoad(Pointer, B.CreateGEP(Pointer, Table, TableIndex));
}

static LoadInst *replaceWithTableLoad(IRBuilder<> &B, Instruction &Old,
                                      AllocaInst *Table, Value *Step,
                                      uint64_t Offset) {
  LoadInst *Load = createTableLoad(B, Table, Step, Offset);
  Old.replaceAllUsesWith(Load);
  return Load;
}

void PointerRotations::convertCycle(const Loop &L, ArrayRef<PHINode *> Phis) {
  BasicBlock *Header = L.getHeader();
  IRBuilder<> B(Header, Header->begin());
  Cycle &NewCycle = Cycles.emplace_back(B.CreatePHI(B.getInt64Ty(), 2));
  B.SetInsertPoint(L.getLoopLatch()->getTerminator());
  NewCycle.Step->addIncoming(B.getInt64(0), L.getLoopPreheader());
  NewCycle.Step->addIncoming(B.CreateAdd(NewCycle.Step, B.getInt64(1)),
                             L.getLoopLatch());

  SmallVector<Value *> Starts;
  for (PHINode *Phi : Phis)
    Starts.push_back(Phi->getIncomingValueForBlock(L.getLoopPreheader()));
  AllocaInst *Table = createTable(L, Starts, NewCycle.Starts);
  B.SetInsertPoint(Header->getFirstInsertionPt());
  for (auto [Offset, Phi] : enumerate(Phis)) {
    NewCycle.Pointers.push_back(
        replaceWithTableLoad(B, *Phi, Table, NewCycle.Step, Offset));
    Phi->eraseFromParent();
  }
}

/// The integer whose parity `Test` checks, and whether `Test` is true for odd
/// values.
static std::pair<Value *, bool> matchParityTest(Value *Test) {
  Value *Number = nullptr;
  CmpPredicate Relation;
  auto LowBit = m_CombineOr(m_And(m_Value(Number), m_One()),
                            m_URem(m_Value(Number), m_SpecificInt(2)));
  auto Remainder =
      m_CombineOr(LowBit, m_SRem(m_Value(Number), m_SpecificInt(2)));
  if (match(Test, m_ICmp(Relation, Remainder, m_Zero())) &&
      ICmpInst::isEquality(Relation))
    return {Number, Relation == CmpInst::ICMP_NE};
  if (match(Test, m_ICmp(Relation, LowBit, m_One())) &&
      ICmpInst::isEquality(Relation))
    return {Number, Relation == CmpInst::ICMP_EQ};
  return {nullptr, false};
}

void PointerRotations::convertSelects(const Loop &L, const LoopInfo &LI) {
  SmallVector<SelectInst *> Selects;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (isa<SelectInst>(I) && I.getType()->isPointerTy() &&
          LI.getLoopFor(Block) == &L && !L.isLoopInvariant(I.getOperand(0)) &&
          L.isLoopInvariant(I.getOperand(1)) &&
          L.isLoopInvariant(I.getOperand(2)))
        Selects.push_back(cast<SelectInst>(&I));

  DenseMap<std::pair<Value *, Value *>, AllocaInst *> Tables;
  for (SelectInst *Select : Selects) {
    auto [Number, IfOdd] = matchParityTest(Select->getCondition());
    if (!Number)
      continue;
    Value *Even = Select->getOperand(IfOdd ? 2 : 1);
    Value *Odd = Select->getOperand(IfOdd ? 1 : 2);
    bool Swapped = Tables.contains({Odd, Even});
    AllocaInst *&Table = Swapped ? Tables[{Odd, Even}] : Tables[{Even, Odd}];
    SmallVector<StoreInst *> Stores;
    if (!Table)
      Table = createTable(L, {Even, Odd}, Stores);
    IRBuilder<> B(Select);
    Value *Step = B.CreateSExtOrTrunc(Number, B.getInt64Ty());
    ReplacedSelects.emplace_back(
        replaceWithTableLoad(B, *Select, Table, Step, Swapped), Select);
  }
}

/// Whether a directive may reorder the executions of `L`, which would share a
/// table.
static bool isUnderDirective(const Loop &L) {
  for (const Loop *Outer = L.getParentLoop(); Outer;
       Outer = Outer->getParentLoop())
    if (!getDirectives(*Outer).empty())
      return true;
  return false;
}

void PointerRotations::convertToTables(const LoopInfo &LI) {
  for (const Loop *L : LI.getLoopsInPreorder()) {
    if (L->isInnermost() || !L->isLoopSimplifyForm() || isUnderDirective(*L))
      continue;
    convertSelects(*L, LI);
    while (rotatesPointers(*L))
      convertCycle(*L, findCycle(*L));
  }
}

static void replaceLoad(LoadInst *Load, Value *Replacement) {
  Load->replaceAllUsesWith(Replacement);
  RecursivelyDeleteTriviallyDeadInstructions(Load);
}

void PointerRotations::restorePointers() {
  for (auto [Load, Select] : ReplacedSelects)
    replaceLoad(Load, Select);
  for (const auto &[Step, Pointers, Starts] : Cycles) {
    auto *Table = cast<AllocaInst>(
        Starts.front()->getPointerOperand()->stripPointerCasts());
    SmallVector<PHINode *> Phis;
    for (LoadInst *Load : Pointers)
      Phis.push_back(
          PHINode::Create(Load->getType(), 2, "", Step->getIterator()));
    for (auto [Index, Phi] : enumerate(Phis))
      for (auto [Count, From] : zip(Step->incoming_values(), Step->blocks())) {
        Value *Incoming = Phis[(Index + 1) % Phis.size()];
        if (isa<Constant>(Count)) {
          Incoming = Starts[Index]->getValueOperand();
        } else if (isa<PHINode>(Count)) {
          // The loop resumes where a decoded clone of it has stopped.
          IRBuilder<> B(From->getTerminator());
          Incoming = createTableLoad(B, Table, Count, Index);
        }
        Phi->addIncoming(Incoming, From);
      }
    for (auto [Load, Phi] : zip(Pointers, Phis))
      replaceLoad(Load, Phi);
  }
}

} // namespace tessera
