#include "polyhedral/find/UnfoldPointerSelects.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace tessera {

/// Selects and phis that share operands would otherwise multiply the loads.
static constexpr unsigned MaxMoves = 256;

namespace {

class PointerSelectUnfolder {
public:
  PointerSelectUnfolder(Function &F, const LoopInfo &LI);
  bool run();

private:
  bool canMoveToArms(const LoadInst &Load) const;
  void moveToArms(LoadInst &Load);
  void expandSelect(LoadInst &Load, SelectInst &Select);

  SmallPtrSet<const BasicBlock *, 8> Headers;
  SmallVector<LoadInst *> Worklist;
};

} // namespace

PointerSelectUnfolder::PointerSelectUnfolder(Function &F, const LoopInfo &LI) {
  for (const Loop *L : LI.getLoopsInPreorder())
    Headers.insert(L->getHeader());
  for (Instruction &I : instructions(F))
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && Load->isSimple() && LI.getLoopFor(I.getParent()))
      Worklist.push_back(Load);
}

bool PointerSelectUnfolder::canMoveToArms(const LoadInst &Load) const {
  const BasicBlock *Block = Load.getParent();
  const auto *Phi = dyn_cast<PHINode>(Load.getPointerOperand());
  return Phi && Phi->getParent() == Block && !Headers.contains(Block) &&
         none_of(make_range(Block->begin(), Load.getIterator()),
                 [](const Instruction &I) { return I.mayHaveSideEffects(); }) &&
         all_of(Phi->blocks(), [&](const BasicBlock *From) {
           return isa<BranchInst>(From->getTerminator()) &&
                  count(Phi->blocks(), From) == 1;
         });
}

void PointerSelectUnfolder::moveToArms(LoadInst &Load) {
  auto *Phi = cast<PHINode>(Load.getPointerOperand());
  for (BasicBlock *From : to_vector(Phi->blocks()))
    if (!From->getSingleSuccessor())
      SplitEdge(From, Phi->getParent());
  PHINode *Loaded = PHINode::Create(Load.getType(), 2, "", Phi->getIterator());
  for (auto [Address, From] : zip(Phi->incoming_values(), Phi->blocks())) {
    auto *Copy = cast<LoadInst>(Load.clone());
    Copy->setOperand(0, Address);
    Copy->insertBefore(From->getTerminator()->getIterator());
    Loaded->addIncoming(Copy, From);
    Worklist.push_back(Copy);
  }
  Loaded->setDebugLoc(Load.getDebugLoc());
  Load.replaceAllUsesWith(Loaded);
  Load.eraseFromParent();
}

/// The branch adds no speculative load. If both values are already available,
/// simplification folds it into a select of those values.
void PointerSelectUnfolder::expandSelect(LoadInst &Load, SelectInst &Select) {
  Instruction *Then = nullptr;
  Instruction *Else = nullptr;
  SplitBlockAndInsertIfThenElse(Select.getCondition(), &Load, &Then, &Else);
  PHINode *Phi = PHINode::Create(Select.getType(), 2, "", Load.getIterator());
  Phi->addIncoming(Select.getTrueValue(), Then->getParent());
  Phi->addIncoming(Select.getFalseValue(), Else->getParent());
  Load.setOperand(0, Phi);
}

bool PointerSelectUnfolder::run() {
  unsigned MoveCount = 0;
  while (!Worklist.empty() && MoveCount < MaxMoves) {
    LoadInst &Load = *Worklist.pop_back_val();
    if (auto *Select = dyn_cast<SelectInst>(Load.getPointerOperand()))
      expandSelect(Load, *Select);
    if (canMoveToArms(Load)) {
      moveToArms(Load);
      ++MoveCount;
    }
  }
  return MoveCount > 0;
}

bool unfoldPointerSelects(Function &F, const LoopInfo &LI) {
  return PointerSelectUnfolder(F, LI).run();
}

} // namespace tessera
