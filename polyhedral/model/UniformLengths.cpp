#include "polyhedral/model/UniformLengths.h"
#include "polyhedral/model/StaleInvariants.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

static constexpr size_t MaxInputs = 32;

static bool isContainerSize(const Value &V) {
  auto End = m_PtrToInt(m_Load(m_Value()));
  auto Bytes = m_Sub(End, End);
  return match(&V, m_Exact(m_SDiv(Bytes, m_ConstantInt())));
}

/// Whether `Length` depends only on the counters of the loops around
/// `BoundedLoop`, and on memory that the nest does not write.
static bool isRowProperty(const Instruction &Length,
                          const llvm::Loop &BoundedLoop, const Region &R,
                          const Nest &N, AAResults &Aliases) {
  const LoopInfo &Loops = R.getLoopInfo();
  SetVector<const Value *> Inputs(from_range, Length.operand_values());
  for (size_t Index = 0; Index < Inputs.size(); ++Index) {
    if (!R.contains(Inputs[Index]) || N.Leaders.contains(Inputs[Index]))
      continue;
    const auto &I = cast<Instruction>(*Inputs[Index]);
    if (Inputs.size() > MaxInputs)
      return false;
    if (const auto *Phi = dyn_cast<PHINode>(&I)) {
      const llvm::Loop *L = Loops.getLoopFor(I.getParent());
      if (!Loops.isLoopHeader(I.getParent()) || L == &BoundedLoop ||
          !L->contains(&BoundedLoop) || !L->contains(&Length))
        return false;
      Inputs.insert(Phi->getIncomingValueForBlock(L->getLoopPreheader()));
      continue;
    }
    if (const auto *Load = dyn_cast<LoadInst>(&I);
        Load ? !Load->isSimple() || mayOverwrite(Aliases, R.blocks(), *Load)
             : !isSafeToSpeculativelyExecute(&I))
      return false;
    Inputs.insert_range(I.operand_values());
  }
  return true;
}

SmallPtrSet<const Value *, 2> findRowLengths(const Region &R, const Nest &N,
                                             AAResults &Aliases) {
  SmallPtrSet<const Value *, 2> Lengths;
  for (const llvm::Loop *Top : R.getLoops())
    for (const llvm::Loop *L : drop_begin(Top->getLoopsInPreorder())) {
      auto *Test =
          dyn_cast<ICmpInst>(L->getHeader()->getTerminator()->getOperand(0));
      for (const Value *Bound :
           Test ? to_vector(Test->operand_values()) : SmallVector<Value *>()) {
        // As in `(int)row.size() - 1`.
        for (const Value *Inner = nullptr;
             match(Bound, m_CombineOr(m_Trunc(m_Value(Inner)),
                                      m_ZExtOrSExt(m_Value(Inner)))) ||
             match(Bound, m_Sub(m_Value(Inner), m_ConstantInt()));)
          Bound = Inner;
        if (R.contains(Bound) && !N.Leaders.contains(Bound) &&
            isContainerSize(*Bound) &&
            isRowProperty(cast<Instruction>(*Bound), *L, R, N, Aliases))
          Lengths.insert(Bound);
      }
    }
  return Lengths;
}

} // namespace tessera
