#include "polyhedral/model/FirstIteration.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

/// The limit for one branch condition.
static constexpr unsigned MaxInstructions = 64;

bool alwaysReaches(const BasicBlock *From, const BasicBlock *To,
                   const llvm::Loop *L) {
  if (!L)
    return true;
  df_iterator_default_set<const BasicBlock *> Visited;
  Visited.insert(To);
  Visited.insert(L->getExitBlock());
  return !is_contained(depth_first_ext(From, Visited), L->getLoopLatch());
}

/// Whether `V` is computable from memory and the start values of the loops that
/// enclose `At`.
static bool isKnownAtStart(const Value *V, const BasicBlock &At,
                           const Region &R, const Nest &N, unsigned &Budget) {
  if (!R.contains(V) || N.Leaders.contains(V))
    return true;
  if (!Budget)
    return false;
  --Budget;
  const auto &I = cast<Instruction>(*V);
  if (const auto *Phi = dyn_cast<PHINode>(V)) {
    const llvm::Loop *L = R.getLoopInfo().getLoopFor(I.getParent());
    return L && L->getHeader() == I.getParent() && L->contains(&At) &&
           isKnownAtStart(Phi->getIncomingValueForBlock(L->getLoopPreheader()),
                          At, R, N, Budget);
  }
  const auto *Load = dyn_cast<LoadInst>(V);
  return (Load ? Load->isSimple() : isSafeToSpeculativelyExecute(&I)) &&
         all_of(I.operands(), [&](const Value *Operand) {
           return isKnownAtStart(Operand, At, R, N, Budget);
         });
}

std::optional<std::vector<PathCondition>>
findFirstIterationPath(const Instruction &I, const Region &R, const Nest &N) {
  std::vector<PathCondition> Conditions;
  for (const BasicBlock *Block = I.getParent();
       R.contains(Block->getTerminator());) {
    const BasicBlock *From = R.getDomTree()[Block]->getIDom()->getBlock();
    const auto *Terminator = dyn_cast<BranchInst>(From->getTerminator());
    const llvm::Loop *EnclosingLoop = R.getLoopInfo().getLoopFor(From);
    unsigned Budget = MaxInstructions;
    if (!Block->getSinglePredecessor()) {
      if (!R.getLoopInfo().isLoopHeader(Block) &&
          !alwaysReaches(From, Block, EnclosingLoop))
        return std::nullopt;
    } else if (Terminator->isConditional() && EnclosingLoop->contains(Block)) {
      if (!isKnownAtStart(Terminator->getCondition(), *I.getParent(), R, N,
                          Budget))
        return std::nullopt;
      Conditions.insert(
          Conditions.begin(),
          {Terminator->getCondition(), Terminator->getSuccessor(0) == Block});
    }
    Block = From;
  }
  return Conditions;
}

} // namespace tessera
