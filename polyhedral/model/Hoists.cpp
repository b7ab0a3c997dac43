// Decides when an invariant load or division may run before the nest.
#include "polyhedral/model/FirstIteration.h"
#include "polyhedral/model/IfConverter.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace tessera {

/// Whether the kernel may assume that its first iteration reaches `Block`,
/// which is under a data-dependent condition. That is profitable only if the
/// condition guards a loop.
bool IfConverter::maySpeculateCondition(BasicBlock &Block) const {
  // A store could change the condition, and a directive must always apply.
  if (C.R.hasDirective() || any_of(N.Arrays, [](const Array &A) {
        return A.isProgramMemory() && A.Written;
      }))
    return false;
  const DominatorTree &DT = C.R.getDomTree();
  const DomTreeNode *Arm = DT[&Block];
  while (BlockConditions.at(Arm->getIDom()->getBlock()).Predicate ==
         Current.Predicate)
    Arm = Arm->getIDom();
  return any_of(C.R.blocks(), [&](const BasicBlock *Other) {
    return C.R.getLoopInfo().isLoopHeader(Other) &&
           DT.dominates(Arm, DT[Other]);
  });
}

/// Hoists the value that `Length` has in the first iteration, and checks that
/// it has that value in all.
void IfConverter::hoistUniformLength(Instruction &Length) {
  isl::set First = Current.Domain;
  for (unsigned Id : Loops)
    First = First.intersect(appendDims(
        computeInnermostBound(*T.Loops[Id].Iterations, false).wrap().flatten(),
        Loops.size()));
  if (Current.Predicate || HasDataChecks || First.is_empty())
    throw CannotHoist{{&Length}};
  T.HasChecks = true;
  T.TrappingHoists.insert({&Length, {First, Loops}});
  N.Hoists.push_back({.Source = &Length,
                      .Guard = C.Assumed.getAllowedParameters(First.params()),
                      .AssumptionCount = CheckAssumptionCount});
  // The test of a loop is converted inside it, but this check must precede it.
  auto Convert = [&](this auto &Self, Instruction &I) -> OpId {
    for (Value *Operand : I.operands())
      if (auto *Input = dyn_cast<Instruction>(Operand);
          Input && Input->getParent() == Length.getParent() &&
          !isa<PHINode>(Input) && !C.Affine.getInvariant(Input) &&
          !Values.contains(Input)) {
        OpId Result = Self(*Input);
        Values[Input] = Result;
      }
    return convertOperation(I);
  };
  addGuarded({.Kind = Operation::Check,
              .Type = Bool,
              .Operands = {Convert(Length), getOperation(&Length)},
              .Location = Length.getDebugLoc()});
}

void IfConverter::hoistInstruction(Instruction &I) {
  if (N.UniformLengths.contains(&I))
    return hoistUniformLength(I);
  bool IsSpeculatable = isSafeToSpeculativelyExecute(&I);
  if (IsSpeculatable && !isa<LoadInst>(I))
    return;
  if (IsSpeculatable) {
    N.Hoists.push_back(
        {&I, C.Syms.getKnownConstraints().space().universe_set()});
    return;
  }
  isl::set ExecutedDomain = Current.Domain;
  std::optional<std::vector<PathCondition>> Conditions{std::in_place};
  if (Current.Predicate) {
    Conditions = maySpeculateCondition(*I.getParent())
                     ? findFirstIterationPath(I, C.R, N)
                     : std::nullopt;
    for (unsigned Dim = 0; Dim < Loops.size(); ++Dim)
      ExecutedDomain = boundDim(ExecutedDomain, Dim, 0, 0);
  }
  if (!Conditions || ExecutedDomain.is_empty() || HasDataChecks)
    throw CannotHoist{{&I}};
  T.TrappingHoists.insert({&I, {ExecutedDomain, Loops}});
  N.Hoists.push_back({&I,
                      C.Assumed.getAllowedParameters(ExecutedDomain.params()),
                      std::move(*Conditions), CheckAssumptionCount});
}

} // namespace tessera
