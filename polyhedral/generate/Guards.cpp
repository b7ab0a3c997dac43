#include "polyhedral/generate/Guards.h"
#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/support/InlineCostGate.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

static Value *isConstant(IRBuilder<> &B, Value *V) {
  return B.CreateIntrinsic(Intrinsic::is_constant, {V->getType()}, {V});
}

static bool
containsInstruction(const Region &R,
                    function_ref<bool(const Instruction &)> Predicate) {
  return any_of(R.blocks(), [&](const BasicBlock *Block) {
    return any_of(*Block, Predicate);
  });
}

static bool mayBeInlined(const CodeGenContext &F) {
  return !F.R.getFunction().hasFnAttribute(Attribute::NoInline);
}

void emitInlineCostGate(CodeGenContext &F) {
  if (F.N.Unchecked || !mayBeInlined(F))
    return;
  F.emitCheck(F.B.CreateNot(emitIsInlineCostAnalysis(F.B)));
}

static Value *readMXCSR(IRBuilder<> &B, AllocaInst *Slot) {
  B.CreateIntrinsic(Intrinsic::x86_sse_stmxcsr, {Slot});
  return B.CreateLoad(B.getInt32Ty(), Slot);
}

static constexpr uint64_t ExceptionMasks = 0x1f80;

/// Returns `Bits` as a value that LLVM can neither fold nor move.
static Value *makeOpaque(IRBuilder<> &B, Value *Bits) {
  CallInst *Copy = B.CreateCall(
      InlineAsm::get(FunctionType::get(B.getInt64Ty(), B.getInt64Ty(), false),
                     "", "=r,0", /*hasSideEffects=*/true),
      Bits);
  Copy->setOnlyAccessesInaccessibleMemory();
  Copy->setDoesNotThrow();
  Copy->addFnAttr(Attribute::WillReturn);
  return Copy;
}

Value *probeFusion(BlockBuilder &F, AllocaInst *Slot) {
  IRBuilder<> &B = F.B;
  Value *MXCSR = readMXCSR(B, Slot);
  F.emitCheck(B.CreateIsNull(B.CreateAnd(B.CreateNot(MXCSR), ExceptionMasks)));
  // The square of 1 + 2^-30 has a term of 2^-60, which rounding loses.
  auto GetBits = [&](double Number) {
    return B.getInt64(bit_cast<uint64_t>(Number));
  };
  Type *Double = B.getDoubleTy();
  Value *Factor = B.CreateBitCast(makeOpaque(B, GetBits(1 + 0x1p-30)), Double);
  Value *Residual = B.CreateIntrinsic(
      Double, Intrinsic::fmuladd,
      {Factor, Factor, ConstantFP::get(Double, -1 - 0x1p-29)});
  Residual = makeOpaque(B, B.CreateBitCast(Residual, B.getInt64Ty()));
  // That rounding must not show in the program's status flags.
  constexpr uint64_t InexactFlag = 0x20;
  F.emitGuarded(B.CreateIsNull(B.CreateAnd(MXCSR, InexactFlag)), [&] {
    return B.CreateIntrinsic(Intrinsic::x86_sse_ldmxcsr, {Slot});
  });
  return B.CreateICmpEQ(Residual, GetBits(0x1p-60));
}

bool mayMultiplyAndAdd(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && (Callee->getIntrinsicID() == Intrinsic::fmuladd ||
                    !Callee->isDeclaration());
}

/// Returns the invariant operands of the nest's math calls, direct or through a
/// select or phi, that would let LLVM fold those calls if they were constant.
static SetVector<Value *> findFoldableOperands(const CodeGenContext &F) {
  auto IsInvariant = [&](const Value *V) {
    return !F.R.contains(V) || F.N.Leaders.contains(V);
  };
  SetVector<Value *> Operands;
  for (BasicBlock *Block : F.R.blocks())
    for (Instruction &I : *Block)
      if (isInexactMathCall(I) &&
          (isPowerCall(I) || all_of(cast<CallInst>(I).args(), IsInvariant)))
        Operands.insert_range(cast<CallInst>(I).args());
  for (size_t Index = 0; Index < Operands.size(); ++Index)
    if (Value *V = Operands[Index];
        !IsInvariant(V) && isa<SelectInst, PHINode, FPExtInst, FPTruncInst>(V))
      Operands.insert_range(cast<Instruction>(V)->operand_values());
  Operands.remove_if([&](const Value *V) {
    return !IsInvariant(V) || isa<Constant>(V) ||
           !V->getType()->isFloatingPointTy();
  });
  return Operands;
}

RejectReason getLinkTimeFoldingReason() {
  return {"under -flto=full an operand of a math function may become "
          "constant, which changes its rounding",
          "use -flto=thin"};
}

void emitInliningGuards(CodeGenContext &F, AllocaInst *Slot) {
  if (F.isMandatory())
    return;
  IRBuilder<> &B = F.B;
  for (Value *Operand : findFoldableOperands(F)) {
    if (F.Opts.InlinesAtLink && !F.N.Unchecked)
      throwRejection(getLinkTimeFoldingReason());
    F.emitCheck(B.CreateNot(isConstant(B, F.getInvariant(Operand))));
  }
  if (F.Target.FusionDependsOnCaller &&
      containsInstruction(F.R, mayMultiplyAndAdd))
    F.emitCheck(
        B.CreateICmpEQ(probeFusion(F, Slot), B.getInt1(F.Target.HasFma)));
}

void emitFloatTrapGuard(CodeGenContext &F) {
  if (F.isMandatory() || !mayUseVectorRegisters(F.R.getFunction()) ||
      !containsInstruction(F.R,
                           IsaPred<FPMathOperator, FPToSIInst, FPToUIInst>))
    return;
  requireMaskedExceptions(F);
}

/// Checks that the floating-point control register of x86 has `X86Expected` in
/// the bits of `X86Mask`, or that of AArch64 has zeros in those of `ArmMask`.
static void requireControlBits(BlockBuilder &F, uint64_t X86Mask,
                               uint64_t X86Expected, uint64_t ArmMask) {
  IRBuilder<> &B = F.B;
  const Triple &Target = F.Parent.getParent()->getTargetTriple();
  if (Target.isX86()) {
    Value *MXCSR = readMXCSR(B, F.createAlloca(B.getInt32Ty()));
    F.emitCheck(
        B.CreateICmpEQ(B.CreateAnd(MXCSR, X86Mask), B.getInt32(X86Expected)));
  } else if (Target.isAArch64()) {
    F.emitCheck(B.CreateIsNull(B.CreateAnd(
        B.CreateIntrinsic(Intrinsic::aarch64_get_fpcr, {}), ArmMask)));
  }
}

void requireMaskedExceptions(BlockBuilder &F) {
  constexpr uint64_t TrapEnables = 0x9f00;
  requireControlBits(F, ExceptionMasks, ExceptionMasks, TrapEnables);
}

void requireRoundingToNearest(BlockBuilder &F) {
  constexpr uint64_t RoundingControl = 0x6000;
  constexpr uint64_t RoundingMode = 0xc00000;
  requireControlBits(F, RoundingControl, 0, RoundingMode);
}

} // namespace tessera
