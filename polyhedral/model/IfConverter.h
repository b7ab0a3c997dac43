// Converts the blocks of a nest to predicated operations.
#ifndef TESSERA_MODEL_IFCONVERTER_H
#define TESSERA_MODEL_IFCONVERTER_H

#include "polyhedral/model/MemoryAccessBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace tessera {

/// The condition under which control reaches a block or takes an edge.
struct ControlCondition {
  isl::set Domain;
  std::optional<OpId> Predicate;
};

struct ScalarSlot {
  ArrayId Array = 0;
  unsigned Dims = 0;
};

class IfConverter {
public:
  explicit IfConverter(ModelContext &Context)
      : C(Context), N(Context.N),
        Memory(Context, T, std::bind_front(&IfConverter::addOperation, this)),
        Bool(llvm::Type::getInt1Ty(Context.R.getFunction().getContext())),
        Current{makeSetSpace(C.Syms.getKnownConstraints().space(), 0)
                    .universe_set(),
                {}} {}

  PredicatedBody run();

private:
  OpId addOperation(Operation Op);
  OpId addGuarded(Operation Op);
  OpId getOperation(llvm::Value *V);
  OpId expandInductionVariable(llvm::PHINode &Phi);
  OpId createBool(bool Value);
  OpId createSelect(OpId If, OpId Then, OpId Else);
  OpId createBranchPredicate(OpId If, bool IsTrue);
  OpId createEdgePredicate(const ControlCondition &Edge,
                           const ControlCondition &Given);

  void convertBlocks(llvm::Loop *Parent);
  void convertLoop(llvm::Loop &L);
  void convertInstructions(llvm::BasicBlock &Block);
  void convertInstruction(llvm::Instruction &I);
  OpId convertOperation(llvm::Instruction &I);
  bool assumeCheck(llvm::CallInst &Check, const isl::set &Domain);
  void convertCheck(llvm::CallInst &Check);
  bool convertMemIntrinsic(llvm::MemIntrinsic &Call);
  void hoistUniformLength(llvm::Instruction &Length);
  void hoistInstruction(llvm::Instruction &I);
  bool maySpeculateCondition(llvm::BasicBlock &Block) const;
  void enterBlock(llvm::BasicBlock &Block);
  void mergeStores(llvm::BasicBlock &Block);
  std::pair<ControlCondition, ControlCondition>
  splitControl(llvm::Value *Condition);
  void leaveBlock(llvm::BasicBlock &Block);
  ScalarSlot getOrCreateSlot(llvm::PHINode &Phi, llvm::Loop &L,
                             llvm::ArrayRef<llvm::PHINode *> Earlier);
  Access getSlotAccess(llvm::PHINode &Phi);

  ModelContext &C;
  Nest &N;
  PredicatedBody T;
  MemoryAccessBuilder Memory;
  llvm::Type *Bool;
  ControlCondition Current;
  llvm::SmallVector<unsigned, 8> Loops;
  /// How many no-wrap assumptions there were after the last check that added
  /// one.
  size_t CheckAssumptionCount = 0;
  /// Whether a check so far is left to the inspector, which runs after the
  /// hoisted instructions.
  bool HasDataChecks = false;
  llvm::DenseMap<llvm::Value *, OpId> Values;
  llvm::DenseMap<llvm::PHINode *, ScalarSlot> Slots;
  std::map<llvm::BasicBlock *, ControlCondition> BlockConditions;
  std::map<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>, ControlCondition>
      EdgeConditions;
};

} // namespace tessera

#endif
