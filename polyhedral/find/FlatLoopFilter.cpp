// Admits the single loops that may be flat loops, before any inlining.
#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/find/DecodedNest.h"
#include "polyhedral/find/FlatLoop.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

static const Function *getSmallCallee(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Call->isNoInline() && isSmallCallee(*Callee) ? Callee
                                                                 : nullptr;
}

/// Whether `Counter` plus an offset is divided by a run-time value, or has both
/// a quotient and a remainder, possibly in a callee.
static bool isDivided(const Value &Counter) {
  constexpr size_t MaxValueCount = 64;
  SmallSetVector<const Value *, 16> Indices;
  Indices.insert(&Counter);
  bool HasQuotient = false;
  bool HasRemainder = false;
  for (size_t Next = 0; Next < std::min(Indices.size(), MaxValueCount); ++Next)
    for (const Use &U : Indices[Next]->uses()) {
      const auto *I = cast<Instruction>(U.getUser());
      unsigned Opcode = I->getOpcode();
      if (const Function *Callee = getSmallCallee(I);
          Callee && U.getOperandNo() < Callee->arg_size())
        Indices.insert(Callee->getArg(U.getOperandNo()));
      if (isa<SExtInst, ZExtInst, TruncInst>(I) || Opcode == Instruction::Add ||
          Opcode == Instruction::Sub)
        Indices.insert(I);
      if (U.getOperandNo() != 0)
        continue;
      if (I->isIntDivRem() && !isa<Constant>(I->getOperand(1)))
        return true;
      HasQuotient |= match(I, m_IDiv(m_Value(), m_Value())) ||
                     match(I, m_Shr(m_Value(), m_ConstantInt()));
      HasRemainder |= match(I, m_IRem(m_Value(), m_Value())) ||
                      match(I, m_And(m_Value(), m_LowBitMask())) ||
                      Opcode == Instruction::Sub;
    }
  return HasQuotient && HasRemainder;
}

/// Whether `Phi` is compared, and then either incremented or reset.
static bool mayWrapAround(const PHINode &Phi) {
  auto IsCompared = [](const Value *V) {
    return any_of(V->users(), IsaPred<ICmpInst>);
  };
  return any_of(Phi.users(), [&](const User *U) {
    return match(U, m_c_Add(m_Specific(&Phi), m_One())) &&
           any_of(U->users(), [&](const User *Next) {
             if (match(Next, m_IRem(m_Specific(U), m_Value())))
               return IsCompared(Next);
             return (IsCompared(U) || IsCompared(&Phi)) && Next != &Phi &&
                    isa<SelectInst, PHINode>(Next) &&
                    !is_contained(Next->operands(), &Phi);
           });
  });
}

/// Whether `I` calls a function with a condition, within `Depth` calls.
static bool callsConditionalCode(const Instruction &I, unsigned Depth) {
  const Function *Callee = Depth ? getSmallCallee(&I) : nullptr;
  return Callee && (Callee->size() > 1 ||
                    any_of(instructions(*Callee), [&](const Instruction &Next) {
                      return isa<SelectInst>(Next) ||
                             callsConditionalCode(Next, Depth - 1);
                    }));
}

/// Whether `I` may increment or dereference an iterator.
static bool callsMethodOfLocal(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->arg_size() == 1 &&
         isa<AllocaInst>(Call->getArgOperand(0)) && getSmallCallee(Call);
}

bool mayBeFlatLoop(const Loop &L) {
  constexpr unsigned MaxIncrementCallDepth = 3;
  if (!L.getLoopLatch())
    return false;
  for (const PHINode &Phi : L.getHeader()->phis())
    if (isUnitCounter(Phi, L) ? isDivided(Phi) : mayWrapAround(Phi))
      return true;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      if (callsMethodOfLocal(I) &&
          (isIndexType(I.getType())
               ? isDivided(I)
               : Block == L.getLoopLatch() &&
                     callsConditionalCode(I, MaxIncrementCallDepth)))
        return true;
  return false;
}

} // namespace tessera
