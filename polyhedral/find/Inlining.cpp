#include "polyhedral/find/Inlining.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera {

/// Enough for iterators and reference arguments, which become registers.
static constexpr uint64_t MaxTemporaryBytes = 128;
/// The inline cost of this many instructions is below the threshold of -O1.
static constexpr unsigned MaxTrivialInstructions = 44;

static bool isCallIn(const User *U, const Function &F) {
  return isa<CallBase>(U) && cast<CallBase>(U)->getFunction() == &F;
}

/// LLVM inlines the only call of a local function. Here that function has one
/// more call, in the working copy.
static bool isOnlyCall(const CallBase &Call, const Function &Original) {
  const Function &Callee = *Call.getCalledFunction();
  return Callee.hasLocalLinkage() && Callee.hasNUses(2) &&
         any_of(Callee.users(),
                [&](const User *U) { return isCallIn(U, Original); });
}

static bool hasFrameWithin(const Function &F, uint64_t MaxBytes) {
  uint64_t Bytes = 0;
  for (const Instruction &I : instructions(F))
    if (const auto *Local = dyn_cast<AllocaInst>(&I)) {
      std::optional<TypeSize> Size =
          Local->getAllocationSize(F.getDataLayout());
      if (!Size || Size->isScalable())
        return false;
      Bytes += Size->getFixedValue();
    }
  return Bytes <= MaxBytes;
}

/// Whether `Operand` is computed from nothing but constants, and from the
/// arguments of `Call` that are constants or point to local variables.
static bool mayBecomeConstant(const Value *Operand, const CallBase &Call) {
  SmallSetVector<const Value *, 8> Slice;
  Slice.insert(Operand);
  for (size_t Index = 0; Index < Slice.size(); ++Index) {
    const Value *V = Slice[Index];
    if (const auto *Parameter = dyn_cast<Argument>(V)) {
      const Value *Actual = Call.getArgOperand(Parameter->getArgNo());
      if (!isa<Constant, AllocaInst>(Actual->stripInBoundsConstantOffsets()))
        return false;
    } else if (const auto *I = dyn_cast<Instruction>(V)) {
      Slice.insert_range(I->operand_values());
    }
  }
  return any_of(Slice, IsaPred<Argument>);
}

static const Function *getInlinableCallee(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() && !Call->isNoInline() ? Callee
                                                                   : nullptr;
}

/// Whether `Test` holds for an instruction of `F` or of what LLVM may inline
/// into it. True if there are too many functions to search.
static bool anyReachable(const Function &F,
                         function_ref<bool(const Instruction &)> Test) {
  constexpr size_t MaxFunctions = 256;
  SmallSetVector<const Function *, 8> Functions;
  Functions.insert(&F);
  for (size_t Index = 0; Index < Functions.size(); ++Index)
    for (const Instruction &I : instructions(*Functions[Index])) {
      if (Test(I) || Functions.size() > MaxFunctions)
        return true;
      if (const Function *Callee = getInlinableCallee(I))
        Functions.insert(Callee);
    }
  return false;
}

static bool isTrivial(const Function &F) {
  unsigned InstructionCount = 0;
  return !anyReachable(F, [&](const Instruction &) {
    return ++InstructionCount > MaxTrivialInstructions;
  });
}

/// Whether inlining may fold a math call, or fuse a multiply-add that the
/// callee's own target cannot.
static bool mayChangeRounding(const CallBase &Call) {
  const Function &Callee = *Call.getCalledFunction();
  if (Callee.getFnAttribute("target-features") !=
          Call.getFunction()->getFnAttribute("target-features") &&
      anyReachable(Callee, [](const Instruction &I) {
        return isa<IntrinsicInst>(I) &&
               cast<IntrinsicInst>(I).getIntrinsicID() == Intrinsic::fmuladd;
      }))
    return true;
  return any_of(instructions(Callee), [&](const Instruction &I) {
    const Function *Inner = getInlinableCallee(I);
    return (Inner || isInexactMathCall(I)) &&
           any_of(cast<CallBase>(I).args(),
                  [&](const Value *Operand) {
                    return mayBecomeConstant(Operand, Call);
                  }) &&
           (!Inner || anyReachable(*Inner, isInexactMathCall));
  });
}

bool keepsRoundingIfInlined(const CallBase &Call) {
  return Call.hasFnAttr(Attribute::AlwaysInline) ||
         isTrivial(*Call.getCalledFunction()) || !mayChangeRounding(Call);
}

bool isSafeToInline(const CallBase &Call, const Function &Original,
                    bool IsInNest) {
  const Function &Callee = *Call.getCalledFunction();
  if (Call.hasFnAttr(Attribute::AlwaysInline))
    return true;
  // Outside a nest the call may be cold, and then LLVM does not inline it.
  bool IsInlinedAnyway = IsInNest && isOnlyCall(Call, Original);
  uint64_t MaxFrameBytes = MaxTemporaryBytes;
  if (IsInlinedAnyway && none_of(Original.users(), [&](const User *U) {
        return isCallIn(U, Original);
      }))
    MaxFrameBytes = UINT64_MAX;
  else if (IsInNest)
    MaxFrameBytes = InlineConstants::TotalAllocaSizeRecursiveCaller;
  return hasFrameWithin(Callee, MaxFrameBytes) &&
         (IsInlinedAnyway || keepsRoundingIfInlined(Call));
}

} // namespace tessera
