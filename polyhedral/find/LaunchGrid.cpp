// Finds the two loops that emulate the launch of a GPU kernel.
#include "polyhedral/find/FlatLoop.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

static bool hasNoEffect(const BasicBlock &Block) {
  return all_of(Block, [](const Instruction &I) {
    return !I.mayHaveSideEffects() || isHint(I);
  });
}

/// Matches a loop whose only phi is a counter that starts at zero.
static std::optional<CounterRange> matchPlainLoop(const Loop &L,
                                                  NestGuard &Guard) {
  std::optional<CounterRange> Counter =
      isVersionable(L) && hasSingleElement(L.getHeader()->phis())
          ? matchCounter(L, Guard)
          : std::nullopt;
  return Counter && match(Counter->Start, m_Zero()) &&
                 Counter->Bound->getType() == Counter->Phi->getType()
             ? Counter
             : std::nullopt;
}

/// The only user in `Root` of the counter of `L`, besides its increment and
/// exit test.
static Instruction *findOnlyUser(const CounterRange &Counter, const Loop &L,
                                 const Loop &Root) {
  Value *Increment = Counter.Phi->getIncomingValueForBlock(L.getLoopLatch());
  Value *Test = getExitTest(L).first;
  SmallVector<User *> Users(Counter.Phi->users());
  erase_if(Users, [&](const User *U) {
    return U == Increment || U == Test || !Root.contains(cast<Instruction>(U));
  });
  return Users.size() == 1 && Increment->hasOneUse() && Test->hasOneUse()
             ? cast<Instruction>(Users.front())
             : nullptr;
}

/// The first conditional branch from `Block` on, or the backedge of `L`.
/// Returns null if a side effect precedes it.
static BranchInst *skipToBranch(BasicBlock *Block, const Loop &L) {
  for (; hasNoEffect(*Block); Block = Block->getSingleSuccessor())
    if (Block == L.getLoopLatch() || !Block->getSingleSuccessor())
      return dyn_cast<BranchInst>(Block->getTerminator());
  return nullptr;
}

std::optional<LaunchGrid> matchLaunchGrid(const Loop &Root, NestGuard &Guard) {
  if (Root.getSubLoops().size() != 1)
    return std::nullopt;
  const Loop &Inner = *Root.getSubLoops().front();
  std::optional<CounterRange> Blocks = matchPlainLoop(Root, Guard);
  std::optional<CounterRange> Threads =
      Blocks ? matchPlainLoop(Inner, Guard) : std::nullopt;
  if (!Threads || !all_of(Root.blocks(), [&](const BasicBlock *Block) {
        return Inner.contains(Block) || Block == Root.getHeader() ||
               (hasNoEffect(*Block) && Block->getSingleSuccessor() &&
                none_of(*Block, [&](const Instruction &I) {
                  return I.mayReadFromMemory() && !isHint(I) &&
                         !Guard.hoist(const_cast<Instruction *>(&I));
                }));
      }))
    return std::nullopt;
  Instruction *First = findOnlyUser(*Blocks, Root, Root);
  Instruction *Index = findOnlyUser(*Threads, Inner, Root);
  Value *BlockSize = nullptr;
  if (!First || !Index || !First->hasOneUse() || !Inner.contains(Index) ||
      !match(Index, m_c_Add(m_Specific(First), m_Specific(Threads->Phi))) ||
      !match(First, m_c_Mul(m_Specific(Blocks->Phi), m_Value(BlockSize))) ||
      Guard.hoist(BlockSize) != Threads->Bound ||
      any_of(*Root.getHeader(), [&](Instruction &I) {
        return isa<LoadInst>(I) && !Guard.hoist(&I);
      }))
    return std::nullopt;

  LaunchGrid Grid{.Blocks = *Blocks};
  FlatLoopBuilder Builder(Inner, Guard);
  scope_exit RestoreConditions([&Guard, Count = Guard.Conditions.size()] {
    Guard.Conditions.truncate(Count);
  });
  SmallVector<Value *> EndFactors{Blocks->Bound, Threads->Bound};
  Value *DataSize = nullptr;
  BasicBlock *Header = Inner.getHeader();
  BranchInst *Branch = skipToBranch(
      Header->getTerminator()->getSuccessor(getBodySuccessorIndex(Inner)),
      Inner);
  for (unsigned Skip : {0, 1})
    if (Branch && Branch->isConditional() && !DataSize &&
        isa<ICmpInst>(Branch->getCondition()) &&
        !cast<ICmpInst>(Branch->getCondition())->isEquality() &&
        skipToBranch(Branch->getSuccessor(Skip), Inner) ==
            Inner.getLoopLatch()->getTerminator()) {
      DataSize = matchUpperBound({Branch->getCondition(), !Skip}, Index, Guard);
      Grid.RangeTest = DataSize ? Branch : nullptr;
      Grid.InRangeSuccessor = !Skip;
    }

  Builder.Begin = Guard.B.getInt64(0);
  if (!matchDivisions(Builder, *Index,
                      DataSize ? ArrayRef(DataSize) : ArrayRef(EndFactors)))
    return std::nullopt;
  Product ThreadCount =
      Builder.factorize(Blocks->Bound) * Builder.factorize(Threads->Bound);
  Builder.Divisors.push_back(ThreadCount);
  Guard.require(
      Guard.B.CreateICmpSLE(Builder.emitWrappingProduct(Builder.End),
                            Builder.emitWrappingProduct(ThreadCount)));
  Builder.Slices.push_back(
      {Threads->Phi, 0, static_cast<unsigned>(Builder.Strides.size())});
  mergeDigits(Builder);
  std::optional<FlatLoop> Flat = Builder.finish(/*IsRoot=*/false);
  if (!Flat)
    return std::nullopt;
  RestoreConditions.release();
  Grid.Threads = std::move(*Flat);
  return Grid;
}

} // namespace tessera
