#include "polyhedral/find/Region.h"
#include "polyhedral/support/Calls.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

std::vector<Directive> getDirectives(const Loop &L) {
  return expectedToOptional(readDirectives(L.getLoopID()))
      .value_or(LoopDirectives())
      .Stack;
}

Loop *findNextSibling(const Loop &L, const LoopInfo &LI) {
  for (BasicBlock *Block = L.getExitBlock();
       Block && Block->getSinglePredecessor() &&
       isa<BranchInst>(Block->getTerminator());) {
    Block = Block->getSingleSuccessor();
    if (Block && LI.isLoopHeader(Block)) {
      Loop *Next = LI.getLoopFor(Block);
      return Next->getParentLoop() == L.getParentLoop() ? Next : nullptr;
    }
  }
  return nullptr;
}

/// Block merging and switch lowering leave some branches without a debug
/// location.
static std::string formatExitLine(const BasicBlock &From) {
  const Instruction *Exit = From.getTerminator();
  std::string LineSuffix = formatLine(Exit->getDebugLoc());
  const auto *Test = dyn_cast<Instruction>(Exit->getOperand(0));
  return LineSuffix.empty() && Test ? formatLine(Test->getDebugLoc())
                                    : LineSuffix;
}

/// The noreturn call in a successor of `From`, as after a failed assertion.
static const CallBase *findNoReturnCall(const BasicBlock &From) {
  for (const BasicBlock *To : successors(&From))
    for (const Instruction &I : *To)
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->doesNotReturn() && Call->getCalledFunction())
        return Call;
  return nullptr;
}

RejectReason getExitRejectReason(const BasicBlock &From, const Loop &L) {
  std::string LoopDescription = describeLoop(L.getStartLoc());
  if (!L.getExitingBlock())
    return {LoopDescription + " has a second exit" + formatExitLine(From)};
  return {LoopDescription + " does not have its exit condition in its header",
          "write it as a 'for' loop, and compute its bound before it"};
}

[[noreturn]] static void rejectExit(const BasicBlock &From, const Loop &L) {
  if (std::optional<RejectReason> Reason = findInstrumentation(L.getBlocks()))
    throwRejection(*Reason);
  std::string LoopDescription = describeLoop(L.getStartLoc());
  const Instruction &Exit = *From.getTerminator();
  if (isa<InvokeInst>(Exit))
    throwRejection("the call" +
                   (getCalleeName(Exit).empty()
                        ? ""
                        : " to '" + getCalleeName(Exit) + "'") +
                   formatLine(Exit.getDebugLoc()) + " may throw out of " +
                   LoopDescription);
  if (const CallBase *Fatal = findNoReturnCall(From))
    throwRejection("the call to '" + getCalleeName(*Fatal) + "'" +
                       formatLine(Fatal->getDebugLoc()) + " may end " +
                       LoopDescription,
                   "test for that before the loops");
  throwRejection(getExitRejectReason(From, L));
}

static void requireOneExit(const Loop &L) {
  std::string LoopDescription = describeLoop(L.getStartLoc());
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  if (Exiting.empty())
    throwRejection(LoopDescription + " never ends");
  for (BasicBlock *Block : Exiting)
    if (isa<InvokeInst>(Block->getTerminator()) ||
        (Block != Exiting.front() && findNoReturnCall(*Block)))
      rejectExit(*Block, L);
  if (Exiting.size() > 1) {
    // A jump out of several loops has its line in the innermost.
    if (formatExitLine(*Exiting[1]).empty())
      for (const Loop *Inner : L)
        requireOneExit(*Inner);
    rejectExit(*Exiting[1], L);
  }
  if (!L.isLoopSimplifyForm())
    throwRejection(LoopDescription + " is entered by a jump");
  if (Exiting.front() != L.getHeader() ||
      !isa<BranchInst>(L.getHeader()->getTerminator()))
    throwRejection(getExitRejectReason(*Exiting.front(), L));
}

void Region::addLoop(Loop &L) {
  requireOneExit(L);
  // A block is ready once all its forward edges have been visited.
  SmallVector<BasicBlock *> Ready{L.getHeader()};
  while (!Ready.empty()) {
    BasicBlock *Block = Ready.pop_back_val();
    if (Blocks.contains(Block))
      continue;
    SmallVector<BasicBlock *> Next(successors(Block));
    if (Loop *Inner = LI.getLoopFor(Block); Inner != &L) {
      addLoop(*Inner);
      Next = {Inner->getExitBlock()};
    } else {
      Blocks.insert(Block);
    }
    for (BasicBlock *To : reverse(Next))
      if (L.contains(To) && all_of(predecessors(To), [&](BasicBlock *From) {
            return Blocks.contains(From) || DT.dominates(To, From);
          }))
        Ready.push_back(To);
  }
  if (!all_of(L.blocks(), [&](BasicBlock *B) { return Blocks.contains(B); }))
    throwRejection(describeLoop(L.getStartLoc()) +
                   " has irreducible control flow");
}

Region::Region(ArrayRef<Loop *> Siblings, LoopInfo &LI, DominatorTree &DT)
    : Loops(Siblings), LI(LI), DT(DT) {
  addLoop(*Loops.front());
  for (auto [Before, L] : zip(Loops, drop_begin(Loops))) {
    if (findNextSibling(*Before, LI) != L)
      throwRejection("the code before the loop" + formatLine(L->getStartLoc()) +
                     " branches");
    for (BasicBlock *Block = Before->getExitBlock(); Block != L->getHeader();
         Block = Block->getSingleSuccessor())
      Blocks.insert(Block);
    addLoop(*L);
  }
}

bool Region::hasDirective() const {
  return any_of(Blocks, [&](const BasicBlock *Block) {
    return LI.isLoopHeader(Block) &&
           !getDirectives(*LI.getLoopFor(Block)).empty();
  });
}

bool Region::contains(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I && Blocks.contains(const_cast<BasicBlock *>(I->getParent()));
}

} // namespace tessera
