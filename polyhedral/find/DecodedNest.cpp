#include "polyhedral/find/DecodedNest.h"
#include "polyhedral/directives/Format.h"
#include "polyhedral/find/FlatLoop.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/support/InlineCostGate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {
namespace {

/// The model would reject the clone of a larger nest.
constexpr size_t MaxInstructionCount = 8000;

using Values = SmallVector<Value *>;

/// Rewrites the clone of one flat loop in place.
class LoopExpander {
public:
  LoopExpander(const FlatLoop &Flat, ValueToValueMapTy &Clones,
               std::string CounterName, SmallVectorImpl<BasicBlock *> &Blocks);
  /// Returns the header of the outermost digit's loop.
  BasicBlock *run();

private:
  template <typename T> T *getClone(const T *Original) const {
    return cast<T>(Clones.lookup(Original));
  }
  BasicBlock *createBlock();
  Value *getConstant(uint64_t Number) const {
    return ConstantInt::get(Flat.End->getType(), Number);
  }
  void emitLoop(Value *Start, Value *End, MDNode *LoopID,
                function_ref<Value *(Value *)> EmitBody);
  MDNode *createLoopID(unsigned Digit) const;
  void emitDigitLoops(unsigned DigitCount, ArrayRef<Value *> Starts,
                      ArrayRef<Value *> Counts);
  Values emitDigits(Value *Index);
  Value *emitBox(Value *Index);
  Value *emitSlice(const Slice &S, ArrayRef<Value *> DigitValues);
  Value *emitWidened(Value *Original);
  void prepareForMerging();
  void emitExit(ArrayRef<Value *> FinalDigits, ArrayRef<Use *> OutsideUses);

  const FlatLoop &Flat;
  ValueToValueMapTy &Clones;
  std::string CounterName;
  SmallVectorImpl<BasicBlock *> &Blocks;
  BasicBlock *Header;
  BasicBlock *Latch;
  IRBuilder<> B;
  /// The header's phis that are not slices, and their values at the insertion
  /// point.
  SmallVector<PHINode *> CarriedPhis;
  Values Carried;
  Values Digits;
  SmallVector<std::pair<Instruction *, Value *>> Replacements;
  BasicBlock *OutermostHeader = nullptr;
  unsigned OutermostDigit;
};

} // namespace

LoopExpander::LoopExpander(const FlatLoop &Flat, ValueToValueMapTy &Clones,
                           std::string CounterName,
                           SmallVectorImpl<BasicBlock *> &Blocks)
    : Flat(Flat), Clones(Clones), CounterName(std::move(CounterName)),
      Blocks(Blocks), Header(getClone(Flat.L->getHeader())),
      Latch(getClone(Flat.L->getLoopLatch())), B(Header->getContext()),
      Digits(Flat.LoopDigits.size(), getConstant(0)),
      OutermostDigit(Flat.Extents.size() -
                     (!Flat.Extents.empty() && Flat.OuterExtent &&
                      match(Flat.OuterExtent, m_One()))) {}

BasicBlock *LoopExpander::createBlock() {
  return Blocks.emplace_back(
      BasicBlock::Create(B.getContext(), "", Header->getParent(), Header));
}

/// `EmitBody` takes the counter and returns its step.
void LoopExpander::emitLoop(Value *Start, Value *End, MDNode *LoopID,
                            function_ref<Value *(Value *)> EmitBody) {
  BasicBlock *Preheader = B.GetInsertBlock();
  BasicBlock *Test = createBlock();
  BasicBlock *Body = createBlock();
  BasicBlock *Exit = createBlock();
  B.CreateBr(Test);
  B.SetInsertPoint(Test);
  auto CreatePhi = [&](Value *Initial) {
    PHINode *Phi = B.CreatePHI(Initial->getType(), 2);
    Phi->addIncoming(Initial, Preheader);
    return Phi;
  };
  PHINode *Counter = CreatePhi(Start);
  Values Phis = Carried = to_vector_of<Value *>(map_range(Carried, CreatePhi));
  B.CreateCondBr(B.CreateICmpSLT(Counter, End), Body, Exit);

  B.SetInsertPoint(Body);
  Value *Step = EmitBody(Counter);
  Counter->addIncoming(B.CreateNSWAdd(Counter, Step), B.GetInsertBlock());
  for (auto [Phi, Next] : zip(Phis, Carried))
    cast<PHINode>(Phi)->addIncoming(Next, B.GetInsertBlock());
  B.CreateBr(Test)->setMetadata(LLVMContext::MD_loop, LoopID);
  B.SetInsertPoint(Exit);
  Carried = Phis;
}

/// The outermost loop takes the directives, and the innermost LLVM's hints.
MDNode *LoopExpander::createLoopID(unsigned Digit) const {
  LLVMContext &Context = Header->getContext();
  MDNode *Original = Flat.L->getLoopID();
  if (!Original)
    Original = MDNode::get(Context, {nullptr, Flat.L->getStartLoc().get()});
  std::string Name = CounterName + "_" + utostr(Flat.Extents.size() - Digit);
  return editLoopID(
      Original,
      [&](const Metadata *Property) {
        StringRef Key = getTupleKey(Property);
        if (Key == property::Directive)
          return Digit != OutermostDigit;
        // A digit's loop may span several executions of the source's loop.
        return !Property || Key == "llvm.loop.parallel_accesses" ||
               Key == property::Counter || (Digit && !Key.empty());
      },
      MDNode::get(Context, {MDString::get(Context, property::Counter),
                            MDString::get(Context, Name)}));
}

Value *LoopExpander::emitSlice(const Slice &S, ArrayRef<Value *> DigitValues) {
  auto GetDigit = [&](unsigned Digit) {
    const unsigned *Found = find(Flat.LoopDigits, Digit);
    return Found == Flat.LoopDigits.end()
               ? getConstant(0)
               : DigitValues[Found - Flat.LoopDigits.begin()];
  };
  Value *Number = GetDigit(S.High - 1);
  for (unsigned Digit : reverse(seq(S.Low, S.High - 1)))
    Number = B.CreateNSWAdd(B.CreateNSWMul(Number, Flat.Radices[Digit]),
                            GetDigit(Digit));
  if (S.Step) {
    Number =
        B.CreateMul(B.CreateSExtOrTrunc(Number, S.Step->getType()), S.Step);
    return S.I->getType()->isPointerTy() ? B.CreatePtrAdd(S.Offset, Number)
                                         : B.CreateAdd(S.Offset, Number);
  }
  Number = B.CreateSExtOrTrunc(Number, S.I->getType());
  return S.Offset ? B.CreateNSWAdd(S.Offset, Number) : Number;
}

/// Emits the loops of the first `DigitCount` digits around the loop's body.
/// `Starts` is empty if all are zero.
void LoopExpander::emitDigitLoops(unsigned DigitCount, ArrayRef<Value *> Starts,
                                  ArrayRef<Value *> Counts) {
  if (!DigitCount) {
    for (const Slice &S : Flat.Slices)
      Replacements.emplace_back(getClone(S.I), emitSlice(S, Digits));
    for (auto [Phi, Current] : zip(CarriedPhis, Carried))
      Replacements.emplace_back(
          Phi, std::exchange(Current, Phi->getIncomingValueForBlock(Latch)));
    B.CreateBr(Header);
    Latch->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Latch);
    return;
  }
  unsigned Digit = DigitCount - 1;
  emitLoop(
      getConstant(0), Counts[Digit], createLoopID(Digit), [&](Value *Counter) {
        if (Digit == OutermostDigit)
          OutermostHeader = cast<PHINode>(Counter)->getParent();
        Digits[Digit] =
            Starts.empty() ? Counter : B.CreateNSWAdd(Starts[Digit], Counter);
        emitDigitLoops(Digit, Starts, Counts);
        return getConstant(1);
      });
}

Values LoopExpander::emitDigits(Value *Index) {
  Values Result;
  for (Value *Extent : Flat.Extents) {
    Result.push_back(B.CreateURem(Index, Extent));
    Index = B.CreateUDiv(Index, Extent);
  }
  Result.push_back(Index);
  return Result;
}

/// Emits the loops over the largest box that is a contiguous range of the flat
/// index from `Index`, and returns its size. A range of `d` digits consists of
/// at most `2 * d - 1` such boxes.
Value *LoopExpander::emitBox(Value *Index) {
  Values Starts = emitDigits(Index);
  Values Counts;
  Value *Remaining = B.CreateSub(Flat.End, Index);
  Value *Size = getConstant(1);
  // Whether the box spans the whole extent of each digit so far.
  Value *IsComplete = B.getTrue();
  for (auto [Extent, Start] : zip(Flat.Extents, Starts)) {
    Value *Count = B.CreateBinaryIntrinsic(
        Intrinsic::umin, B.CreateSub(Extent, Start), Remaining);
    Counts.push_back(B.CreateSelect(IsComplete, Count, getConstant(1)));
    IsComplete = B.CreateAnd(IsComplete, B.CreateICmpEQ(Count, Extent));
    Remaining = B.CreateUDiv(Remaining, Extent);
  }
  Counts.push_back(B.CreateSelect(IsComplete, Remaining, getConstant(1)));
  for (Value *Count : Counts)
    Size = B.CreateMul(Size, Count);
  emitDigitLoops(Counts.size(), Starts, Counts);
  return Size;
}

/// Evaluates the header for the state in which the loop ends, for the
/// `OutsideUses` of its values.
void LoopExpander::emitExit(ArrayRef<Value *> FinalDigits,
                            ArrayRef<Use *> OutsideUses) {
  ValueToValueMapTy Finals;
  for (auto [Phi, Final] : zip(CarriedPhis, Carried))
    Finals[Phi] = Final;
  for (const Slice &S : Flat.Slices)
    if (isa<PHINode>(S.I))
      Finals[getClone(S.I)] = emitSlice(S, FinalDigits);
  for (Instruction &I : *Header)
    if (!isa<PHINode>(I) && !I.getType()->isVoidTy()) {
      Instruction *Copy = B.Insert(I.clone());
      RemapInstruction(Copy, Finals,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      Finals[&I] = Copy;
    }
  for (Use *U : OutsideUses)
    U->set(Finals.lookup(U->get()));
}

/// The clone of `Original`, with its changed operands computed in 64 bits.
Value *LoopExpander::emitWidened(Value *Original) {
  auto *I = dyn_cast<Instruction>(Original);
  if (I && is_contained(Flat.ChangedByMerging, I) &&
      none_of(Flat.Slices, [&](const Slice &S) { return S.I == I; })) {
    Value *Left = emitWidened(I->getOperand(0));
    return B.CreateBinOp(cast<BinaryOperator>(I)->getOpcode(), Left,
                         emitWidened(I->getOperand(1)));
  }
  Value *Clone = Clones.lookup(Original);
  return B.CreateSExt(Clone ? Clone : Original, B.getInt64Ty());
}

/// A merged digit exceeds its radix, so an intermediate result may overflow
/// where the source's does not. Modular arithmetic gives the same final values.
void LoopExpander::prepareForMerging() {
  for (Instruction *Changed : Flat.ChangedByMerging) {
    Instruction *Clone = getClone(Changed);
    replaceDbgUsesWithUndef(Clone);
    for (User *U : Clone->users())
      cast<Instruction>(U)->dropPoisonGeneratingFlags();
    if (isa<SExtInst>(Changed) &&
        none_of(Flat.Slices, [&](const Slice &S) { return S.I == Changed; })) {
      B.SetInsertPoint(Clone);
      Clone->replaceAllUsesWith(emitWidened(Changed->getOperand(0)));
    }
  }
}

/// Makes the conditional `Branch` unconditional, and leaves phis as they are.
static void foldBranch(Instruction *Branch, unsigned KeptSuccessor) {
  IRBuilder<>(Branch).CreateBr(Branch->getSuccessor(KeptSuccessor));
  Branch->eraseFromParent();
}

BasicBlock *LoopExpander::run() {
  prepareForMerging();
  SmallPtrSet<const BasicBlock *, 16> Inside;
  for (const BasicBlock *Block : Flat.L->blocks())
    Inside.insert(getClone(Block));
  SmallVector<Use *> OutsideUses;
  for (Instruction &I : *Header)
    for (Use &U : I.uses())
      if (!Inside.contains(cast<Instruction>(U.getUser())->getParent()))
        OutsideUses.push_back(&U);
  BasicBlock *Preheader = *find_if(
      predecessors(Header), [&](BasicBlock *From) { return From != Latch; });
  for (const PHINode &Phi : Flat.L->getHeader()->phis())
    if (none_of(Flat.Slices, [&](const Slice &S) { return S.I == &Phi; }))
      Carried.push_back(CarriedPhis.emplace_back(getClone(&Phi))
                            ->getIncomingValueForBlock(Preheader));

  Preheader->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Preheader);
  B.SetCurrentDebugLocation(Flat.L->getStartLoc());
  Values FinalDigits = Digits;
  if (Flat.OuterExtent) {
    Values Counts = Flat.Extents;
    Counts.push_back(FinalDigits.back() = Flat.OuterExtent);
    emitDigitLoops(OutermostDigit + 1, {}, Counts);
  } else {
    emitLoop(Flat.Begin, Flat.End, nullptr,
             [&](Value *Index) { return emitBox(Index); });
    FinalDigits = emitDigits(Flat.End);
  }
  emitExit(FinalDigits, OutsideUses);
  unsigned BodyIndex = getBodySuccessorIndex(*Flat.L);
  BasicBlock *Exit = Header->getTerminator()->getSuccessor(!BodyIndex);
  B.CreateBr(Exit);
  Exit->replacePhiUsesWith(Header, B.GetInsertBlock());
  foldBranch(Header->getTerminator(), BodyIndex);
  for (auto [Old, New] : Replacements)
    Old->replaceAllUsesWith(New);
  for (Instruction *Old : make_first_range(Replacements))
    Old->eraseFromParent();
  return OutermostHeader;
}

/// Builds the guard and the clone of a `DecodedNest`.
class NestDecoder {
public:
  NestDecoder(DecodedNest &Result, const Loop &Root)
      : Result(Result), Root(Root), F(*Root.getHeader()->getParent()),
        GuardBlock(createBlock()),
        Guard(Root, Result.FAM.getResult<AAManager>(F), *GuardBlock) {}
  void run(const DominatorTree &DT, const SourceNames &Names);

private:
  BasicBlock *createBlock() {
    return Result.NewBlocks.emplace_back(
        BasicBlock::Create(F.getContext(), "", &F, Root.getHeader()));
  }
  bool isDecodable(const Loop &L) const;
  void emitEntryTest();
  void cloneLocalArrays();
  void cloneRoot();
  void substituteInvariants();
  void removeBlockLoop();
  void simplifyNewBlocks();

  DecodedNest &Result;
  const Loop &Root;
  Function &F;
  BasicBlock *GuardBlock;
  NestGuard Guard;
  /// Outer loops come first.
  SmallVector<FlatLoop, 2> FlatLoops;
  std::optional<LaunchGrid> Grid;
  ValueToValueMapTy Clones;
  SmallVector<BasicBlock *> ClonedBlocks;
  BasicBlock *CloneExit = nullptr;
};

/// Whether `I` is a multiply-add that may be a step of a sum in a fixed order.
static bool mayBeOrderedSum(const Instruction &I) {
  Value *Addend = nullptr;
  if (!match(&I, m_Intrinsic<Intrinsic::fmuladd>(m_Value(), m_Value(),
                                                 m_Value(Addend))) ||
      I.hasAllowReassoc())
    return false;
  const Value *Address = getLoadStorePointerOperand(Addend);
  return isa<PHINode>(Addend) ||
         (Address && any_of(Address->users(), IsaPred<StoreInst>));
}

bool NestDecoder::isDecodable(const Loop &L) const {
  // Where LLVM vectorizes such a sum it does not fuse it, and the form of the
  // innermost loop decides whether it does.
  return isVersionable(L) && !(L.isInnermost() &&
                               Result.FAM.getResult<TargetIRAnalysis>(F)
                                   .enableOrderedReductions() &&
                               any_of(L.blocks(), [](const BasicBlock *Block) {
                                 return any_of(*Block, mayBeOrderedSum);
                               }));
}

/// Evaluates the root's first exit test, so that the guard may load whatever
/// the first iteration does.
void NestDecoder::emitEntryTest() {
  Result.GuardEntry = createBlock();
  Result.Resume = createBlock();
  ValueToValueMapTy Initial;
  IRBuilder<> B(Result.GuardEntry);
  BasicBlock *Header = Root.getHeader();
  for (Instruction &I : *Header)
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      Initial[Phi] = Phi->getIncomingValueForBlock(Result.OriginalPreheader);
    } else if (!isHint(I)) {
      Instruction *Copy = B.Insert(I.clone());
      RemapInstruction(Copy, Initial,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      Initial[&I] = Copy;
    }
  Instruction *Test = Result.GuardEntry->getTerminator();
  Test->setSuccessor(getBodySuccessorIndex(Root), GuardBlock);
  Test->setSuccessor(!getBodySuccessorIndex(Root), Result.Resume);
}

/// An array that the original loop shared would count as live after the clone,
/// and would escape into its kernel.
void NestDecoder::cloneLocalArrays() {
  for (BasicBlock *Block : Root.blocks())
    for (Instruction &I : *Block) {
      auto *Array = isa<LifetimeIntrinsic>(I)
                        ? dyn_cast<AllocaInst>(I.getOperand(0))
                        : nullptr;
      if (!Array || !Array->isStaticAlloca() || Clones.count(Array) ||
          any_of(Array->users(), [&](const User *U) {
            return !Root.contains(cast<Instruction>(U));
          }))
        continue;
      Instruction *Clone = Result.NewAllocas.emplace_back(Array->clone());
      Clone->insertAfter(Array->getIterator());
      Clones[Array] = Clone;
    }
}

void NestDecoder::cloneRoot() {
  BasicBlock *Header = Root.getHeader();
  BasicBlock *ClonePreheader = createBlock();
  for (BasicBlock *Block : Root.blocks()) {
    BasicBlock *Clone = CloneBasicBlock(Block, Clones, "", &F);
    Clone->moveBefore(Header);
    Clones[Block] = ClonedBlocks.emplace_back(Clone);
  }
  append_range(Result.NewBlocks, ClonedBlocks);
  CloneExit = createBlock();
  Clones[Result.OriginalPreheader] = ClonePreheader;
  Clones[Root.getExitBlock()] = CloneExit;
  remapInstructionsInBlocks(ClonedBlocks, Clones);
  Result.Header = ClonedBlocks.front();
  BranchInst::Create(Result.Header, ClonePreheader);
  BranchInst::Create(Result.Resume, CloneExit);
  Guard.B.CreateCondBr(Guard.emitCondition(), ClonePreheader, Result.Resume);

  IRBuilder<> B(Result.Resume);
  for (PHINode &Phi : Header->phis()) {
    Value *Start = Phi.getIncomingValueForBlock(Result.OriginalPreheader);
    PHINode *State = B.CreatePHI(Phi.getType(), 3);
    State->addIncoming(Start, Result.GuardEntry);
    State->addIncoming(Start, GuardBlock);
    State->addIncoming(Clones[&Phi], CloneExit);
    Phi.setIncomingValueForBlock(Result.OriginalPreheader, State);
  }
  B.CreateBr(Header);
  Header->replacePhiUsesWith(Result.OriginalPreheader, Result.Resume);
  Result.OriginalPreheader->getTerminator()->setSuccessor(0, Result.GuardEntry);
}

/// Gives the clone the guard's values, so that the model has one parameter for
/// each size.
void NestDecoder::substituteInvariants() {
  // The model expands these itself, and the guard's may lack their flags.
  for (auto [Original, Hoisted] : Guard.getHoisted())
    if (Hoisted && !isa<OverflowingBinaryOperator>(Original))
      cast<Instruction>(Clones[Original])->replaceAllUsesWith(Hoisted);
  for (const FlatLoop &Flat : FlatLoops)
    for (auto [Invariant, Factored] : Flat.Factorizations)
      for (BasicBlock *Block : ClonedBlocks)
        for (Instruction &I : *Block)
          I.replaceUsesOfWith(Invariant, Factored);
}

/// Leaves one iteration of the loop over blocks, which runs all threads.
void NestDecoder::removeBlockLoop() {
  auto *Counter = cast<PHINode>(Clones[Grid->Blocks.Phi]);
  Result.Resume->phis().begin()->setIncomingValueForBlock(CloneExit,
                                                          Grid->Blocks.Bound);
  foldBranch(Counter->getParent()->getTerminator(),
             getBodySuccessorIndex(Root));
  Counter->replaceAllUsesWith(Grid->Blocks.Start);
  Counter->eraseFromParent();
  Instruction *Backedge =
      cast<BasicBlock>(Clones[Root.getLoopLatch()])->getTerminator();
  Backedge->setSuccessor(0, CloneExit);
  Backedge->setMetadata(LLVMContext::MD_loop, nullptr);
  if (!Grid->RangeTest)
    return;
  auto *Test = cast<BranchInst>(Clones[Grid->RangeTest]);
  BasicBlock *Skip = Test->getSuccessor(!Grid->InRangeSuccessor);
  Skip->removePredecessor(Test->getParent(), /*KeepOneInputPHIs=*/true);
  foldBranch(Test, Grid->InRangeSuccessor);
}

void NestDecoder::simplifyNewBlocks() {
  for (bool Changed = true; std::exchange(Changed, false);) {
    for (BasicBlock *Block : reverse(Result.NewBlocks))
      for (Instruction &I : make_early_inc_range(reverse(*Block)))
        if (!I.getType()->isVoidTy() && isInstructionTriviallyDead(&I)) {
          salvageDebugInfo(I);
          I.eraseFromParent();
          Changed = true;
        } else if (Value *Simpler =
                       isa<BinaryOperator, CastInst>(I) &&
                               I.getType()->isIntegerTy()
                           ? simplifyInstruction(&I, F.getDataLayout())
                           : nullptr) {
          // Merged digits leave terms that are zero.
          I.replaceAllUsesWith(Simpler);
          I.eraseFromParent();
          Changed = true;
        }
    if (auto *Dead =
            find_if(Result.NewBlocks,
                    [](BasicBlock *Block) { return pred_empty(Block); });
        Dead != Result.NewBlocks.end()) {
      DeleteDeadBlock(*Dead);
      Result.NewBlocks.erase(Dead);
      Changed = true;
    }
  }
}

static std::string describeDecoding(const FlatLoop &Flat, StringRef Counter) {
  std::string Index =
      Counter.empty() ? "a flat index" : ("'" + Counter + "'").str();
  if (Flat.Extents.empty())
    return "recombined the digits of " + Index;
  return formatv("decoded {0} into {1} loops", Index, Flat.LoopDigits.size());
}

void NestDecoder::run(const DominatorTree &DT, const SourceNames &Names) {
  if (Root.getSubLoops().size() == 1 && isDecodable(**Root.begin()))
    Grid = matchLaunchGrid(Root, Guard);
  for (const Loop *L : Root.getLoopsInPreorder())
    if (Grid && L == Grid->Threads.L)
      FlatLoops.push_back(Grid->Threads);
    else if (isDecodable(*L))
      if (std::optional<FlatLoop> Flat =
              matchFlatLoop(*L, L == &Root, Guard, DT))
        FlatLoops.push_back(std::move(*Flat));
  if (FlatLoops.empty())
    return;

  Guard.hoistRepeatedLoads();
  emitEntryTest();
  cloneLocalArrays();
  cloneRoot();
  substituteInvariants();
  if (Grid)
    removeBlockLoop();
  bool IsRootFlat = Grid || FlatLoops.front().L == &Root;
  ListSeparator Separator;
  for (const FlatLoop &Flat : FlatLoops) {
    std::string Name = Names.getCounterName(*Flat.L);
    Result.Remark += StringRef(Separator);
    Result.Remark +=
        describeDecoding(Flat, Grid && Flat.L == Grid->Threads.L ? "" : Name);
    BasicBlock *Header =
        LoopExpander(Flat, Clones, Name.empty() ? "index" : Name,
                     Result.NewBlocks)
            .run();
    if (IsRootFlat && &Flat == FlatLoops.begin())
      Result.Header = Header;
    Result.IsProfitableAlone |= IsRootFlat && Flat.L->isInnermost();
    Result.HasProfitableInnerLoop |= !IsRootFlat && Flat.L->isInnermost() &&
                                     !all_of(Flat.Extents, IsaPred<Constant>);
  }
  simplifyNewBlocks();
}

DecodedNest::DecodedNest(const Loop &Root, const DominatorTree &DT,
                         const SourceNames &Names, FunctionAnalysisManager &FAM)
    : FAM(FAM), OriginalPreheader(Root.getLoopPreheader()),
      OriginalHeader(Root.getHeader()) {
  size_t InstructionCount = 0;
  for (const BasicBlock *Block : Root.blocks())
    InstructionCount += Block->size();
  if (InstructionCount <= MaxInstructionCount && isVersionable(Root))
    NestDecoder(*this, Root).run(DT, Names);
  if (Header)
    FAM.invalidate(*Header->getParent(), PreservedAnalyses::none());
}

void DecodedNest::commit() {
  IsCommitted = true;
  if (GuardEntry->getParent()->hasFnAttribute(Attribute::NoInline))
    return;
  auto *Test = cast<BranchInst>(GuardEntry->getTerminator());
  IRBuilder<> B(Test);
  Value *IsHidden = emitIsInlineCostAnalysis(B);
  Test->setCondition(
      Test->getSuccessor(0) == Resume
          ? B.CreateOr(Test->getCondition(), IsHidden)
          : B.CreateAnd(Test->getCondition(), B.CreateNot(IsHidden)));
}

DecodedNest::~DecodedNest() {
  if (IsCommitted)
    return;
  if (Resume) {
    for (PHINode &Phi : OriginalHeader->phis())
      Phi.setIncomingValueForBlock(
          Resume, cast<PHINode>(Phi.getIncomingValueForBlock(Resume))
                      ->getIncomingValueForBlock(GuardEntry));
    OriginalHeader->replacePhiUsesWith(Resume, OriginalPreheader);
    OriginalPreheader->getTerminator()->setSuccessor(0, OriginalHeader);
    FAM.invalidate(*OriginalHeader->getParent(), PreservedAnalyses::none());
  }
  for (BasicBlock *Block : NewBlocks)
    Block->dropAllReferences();
  for (BasicBlock *Block : NewBlocks)
    Block->eraseFromParent();
  for (Instruction *Array : NewAllocas)
    Array->eraseFromParent();
}

} // namespace tessera
