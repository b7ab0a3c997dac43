#include "clang-ext/lowering/Columns.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

constexpr StringLiteral TemporaryColumnsMark = "tessera.temporary_columns";

/// Null unless a module is being generated under -gno-column-info.
static clang::CodeGenOptions *OverridableOptions = nullptr;

void allowTemporaryColumns(clang::CodeGenOptions &CodeGen) {
  OverridableOptions = CodeGen.DebugColumnInfo ? nullptr : &CodeGen;
}

bool lacksColumns() {
  return OverridableOptions && !OverridableOptions->DebugColumnInfo;
}

void requestColumns() {
  if (OverridableOptions)
    OverridableOptions->DebugColumnInfo = true;
}

void markColumnsTemporary(Module &M) {
  clang::CodeGenOptions *CodeGen = std::exchange(OverridableOptions, nullptr);
  if (!CodeGen || !CodeGen->DebugColumnInfo)
    return;
  CodeGen->DebugColumnInfo = false;
  M.getOrInsertNamedMetadata(TemporaryColumnsMark);
}

/// `Replacements` keeps a distinct call site shared by all that was inlined
/// there.
static DILocation *
removeColumn(DILocation *Old,
             DenseMap<DILocation *, DILocation *> &Replacements) {
  if (!Old)
    return nullptr;
  if (DILocation *Known = Replacements.lookup(Old))
    return Known;
  TempDILocation New = DILocation::getTemporary(
      Old->getContext(), Old->getLine(), /*Column=*/0, Old->getScope(),
      removeColumn(Old->getInlinedAt(), Replacements), Old->isImplicitCode(),
      Old->getAtomGroup(), Old->getAtomRank());
  return Replacements[Old] = Old->isDistinct()
                                 ? MDNode::replaceWithDistinct(std::move(New))
                                 : MDNode::replaceWithUniqued(std::move(New));
}

void dropTemporaryColumns(Module &M) {
  NamedMDNode *Mark = M.getNamedMetadata(TemporaryColumnsMark);
  if (!Mark)
    return;
  Mark->eraseFromParent();
  DenseMap<DILocation *, DILocation *> Replacements;
  // The latches of one loop must keep sharing their ID.
  DenseMap<MDNode *, MDNode *> LoopIDs;
  auto UpdateProperty = [&](Metadata *Property) -> Metadata * {
    auto *Location = dyn_cast_or_null<DILocation>(Property);
    return Location ? removeColumn(Location, Replacements) : Property;
  };
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      I.setDebugLoc(removeColumn(I.getDebugLoc(), Replacements));
      for (DbgRecord &Record : I.getDbgRecordRange())
        Record.setDebugLoc(removeColumn(Record.getDebugLoc(), Replacements));
      if (MDNode *OldID = I.getMetadata(LLVMContext::MD_loop)) {
        updateLoopMetadataDebugLocations(I, UpdateProperty);
        I.setMetadata(
            LLVMContext::MD_loop,
            LoopIDs.try_emplace(OldID, I.getMetadata(LLVMContext::MD_loop))
                .first->second);
      }
    }
  }
}

} // namespace tessera
