#include "polyhedral/transform/PredicateSpeculation.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"

using namespace llvm;

namespace tessera {

void addRuntimeCheck(Nest &N, Statement Check, OpId Failed) {
  Type *BoolType = Check.Ops[Failed].Type;
  Operation SetFlag = Operation::createStore(
      BoolType,
      {.Array = N.addArray({.Kind = Array::Buffer, .ElementType = BoolType})},
      Check.addOperation(
          Operation::createInvariant(ConstantInt::getTrue(BoolType))));
  SetFlag.Predicate = Failed;
  Check.addOperation(std::move(SetFlag));
  Check.removeDeadOperations();
  N.SpeculatedPredicates.push_back(std::move(Check));
}

bool speculatePredicate(Nest &N, unsigned Root) {
  Statement &S = *findDeepestStatement(findLoop(N, Root).getLoop()).Stmt;
  std::optional<OpId> Condition = S.getEffect().Predicate;
  if (!Condition || S.getEffect().Kind != Operation::Store ||
      S.varies(*Condition, S.getDepth() - 1))
    return false;
  Statement Check = S.extractSlice(*Condition);
  if (any_of(Check.Ops, [&](const Operation &Op) {
        const Array *A = Op.Element ? &N.Arrays[Op.Element->Array] : nullptr;
        return Op.Predicate || Op.hasEffect() ||
               (A && (A->Written || A->Kind > Array::Jagged));
      }))
    return false;

  Type *BoolType = Check.getEffect().Type;
  OpId Predicate = Check.Ops.size() - 1;
  OpId True = Check.addOperation(
      Operation::createInvariant(ConstantInt::getTrue(BoolType)));
  OpId Failed = Check.addOperation(
      Operation::createCompute(Instruction::Xor, BoolType, {Predicate, True}));
  addRuntimeCheck(N, std::move(Check), Failed);

  for (Operation &Op : S.Ops)
    if (Op.Predicate == Condition)
      Op.Predicate.reset();
  S.removeDeadOperations();
  return true;
}

} // namespace tessera
