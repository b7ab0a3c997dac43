#include "polyhedral/transform/AccumulatorWidening.h"
#include "polyhedral/dependences/Reductions.h"
#include "llvm/IR/Instruction.h"

using namespace llvm;

namespace tessera {

static bool accessesArray(const Operation &Op, ArrayId Accumulators) {
  return Op.Element && Op.Element->Array == Accumulators;
}

/// Returns `term` if `S` is `accumulator += (narrow)term`.
static std::optional<OpId> matchWideTerm(const Statement &S) {
  std::optional<Accumulation> Matched = matchAccumulation(S);
  if (!Matched || !Matched->Term ||
      S.Ops[*Matched->Term].Opcode != Instruction::Trunc)
    return std::nullopt;
  return S.Ops[*Matched->Term].Operands[0];
}

static void widenAccesses(Statement &S, ArrayId Accumulators, Type *Wide) {
  OpId Term = matchWideTerm(S).value_or(S.Ops.size());
  bool AddsWideTerm = Term < S.Ops.size() && S.Ops[Term].Type == Wide;
  std::vector<OpId> Renumbered;
  for (Operation &Op : std::exchange(S.Ops, {})) {
    Op.forEachInput([&](OpId &Input) { Input = Renumbered[Input]; });
    if (!accessesArray(Op, Accumulators)) {
      Renumbered.push_back(S.addOperation(Op));
      continue;
    }
    Type *Narrow = std::exchange(Op.Type, Wide);
    if (!Op.writes()) {
      Renumbered.push_back(S.addOperation(Operation::createCompute(
          Instruction::Trunc, Narrow, {S.addOperation(Op)})));
      continue;
    }
    Op.Operands = {S.addOperation(
        AddsWideTerm
            ? Operation::createCompute(
                  Instruction::Add, Wide,
                  {S.addOperation(Operation::createLoad(Wide, *Op.Element)),
                   Renumbered[Term]})
            : Operation::createCompute(Instruction::ZExt, Wide, Op.Operands))};
    S.addOperation(Op);
  }
  S.removeDeadOperations();
}

void widenAccumulators(Nest &N) {
  std::vector<StatementPath> Paths = collectStatements(N.Root);
  for (const StatementPath &Sum : Paths) {
    std::optional<OpId> Term = matchWideTerm(*Sum.Stmt);
    ArrayId Accumulators = Sum.Stmt->getEffect().Element->Array;
    if (!Term || N.Arrays[Accumulators].Kind != Array::Registers)
      continue;
    Type *Wide = N.Arrays[Accumulators].ElementType = Sum.Stmt->Ops[*Term].Type;
    for (const StatementPath &P : Paths)
      widenAccesses(*P.Stmt, Accumulators, Wide);
  }
}

} // namespace tessera
