#include "polyhedral/directives/Format.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Metadata.h"

using namespace llvm;

namespace tessera {

StringRef getTupleKey(const Metadata *Tuple) {
  const auto *Node = dyn_cast_or_null<MDTuple>(Tuple);
  if (!Node || Node->getNumOperands() == 0)
    return {};
  const auto *Key = dyn_cast_or_null<MDString>(Node->getOperand(0));
  return Key ? Key->getString() : StringRef();
}

MDNode *getLoopID(const BasicBlock &Block) {
  const Instruction *Terminator = Block.getTerminator();
  return Terminator ? Terminator->getMetadata(LLVMContext::MD_loop) : nullptr;
}

/// Returns the operands of `List` that do not match `ShouldDrop`. The first is
/// always kept.
static SmallVector<Metadata *>
filterOperands(const MDNode &List,
               function_ref<bool(const Metadata *)> ShouldDrop) {
  SmallVector<Metadata *> Kept{List.getOperand(0)};
  for (Metadata *Property : drop_begin(List.operands())) {
    if (ShouldDrop(Property))
      continue;
    // Clang repeats a loop's properties for the loop that a hint will produce.
    if (getTupleKey(Property).contains(".followup") &&
        cast<MDNode>(Property)->isUniqued())
      Property =
          MDNode::get(List.getContext(),
                      filterOperands(*cast<MDNode>(Property), ShouldDrop));
    Kept.push_back(Property);
  }
  return Kept;
}

MDNode *editLoopID(MDNode *LoopID,
                   function_ref<bool(const Metadata *)> ShouldDrop,
                   ArrayRef<Metadata *> Added) {
  SmallVector<Metadata *> Operands = filterOperands(*LoopID, ShouldDrop);
  append_range(Operands, Added);
  if (Operands.size() == 1)
    return nullptr;
  MDNode *Edited = MDNode::getDistinct(LoopID->getContext(), Operands);
  Edited->replaceOperandWith(0, Edited);
  return Edited;
}

void dropLoopProperties(Function &F,
                        function_ref<bool(const Metadata *)> ShouldDrop) {
  // The latches of one loop must keep sharing an ID.
  SmallDenseMap<MDNode *, MDNode *> Edited;
  for (BasicBlock &Block : F) {
    MDNode *ID = getLoopID(Block);
    if (!ID || none_of(ID->operands(), ShouldDrop))
      continue;
    auto [Entry, IsNew] = Edited.try_emplace(ID);
    if (IsNew)
      Entry->second = editLoopID(ID, ShouldDrop, {});
    Block.getTerminator()->setMetadata(LLVMContext::MD_loop, Entry->second);
  }
}

} // namespace tessera
