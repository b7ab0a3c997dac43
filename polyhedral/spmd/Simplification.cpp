#include "polyhedral/spmd/Simplification.h"
#include "polyhedral/find/LocalPromotion.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/DeadStoreElimination.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/GVN.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/JumpThreading.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopDeletion.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/LowerConstantIntrinsics.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LowerSwitch.h"
#include "llvm/Transforms/Utils/UnifyLoopExits.h"

using namespace llvm;

namespace tessera::spmd {

using ElementTypes = DenseMap<const Value *, Type *>;

/// The type in which other accesses see the memory of `Call`, if its length is
/// a multiple of that type's size. Otherwise an integer.
static Type *chooseElementType(const MemIntrinsic &Call,
                               const ElementTypes &Known) {
  const DataLayout &Layout = Call.getDataLayout();
  uint64_t MaxBytes =
      uint64_t{1} << std::min(
          computeKnownBits(Call.getLength(), Layout).countMinTrailingZeros(),
          3U);
  for (const Value *Operand : Call.args())
    if (Type *Element = Known.lookup(getUnderlyingObject(Operand));
        Element && Layout.getTypeStoreSize(Element) <= MaxBytes)
      return Element;
  return Type::getIntNTy(
      Call.getContext(),
      8 * std::min(MaxBytes, Call.getDestAlign().valueOrOne().value()));
}

/// The accesses get no type tags, as a copy may be of a member of a union.
static void expandAsLoop(MemIntrinsic &Call, Type *Element) {
  uint64_t Bytes = Call.getDataLayout().getTypeStoreSize(Element);
  IRBuilder<> B(&Call);
  Value *Count = B.CreateUDiv(B.CreateZExt(Call.getLength(), B.getInt64Ty()),
                              B.getInt64(Bytes));
  Instruction *NonEmpty =
      SplitBlockAndInsertIfThen(B.CreateIsNotNull(Count), &Call,
                                /*Unreachable=*/false);
  auto [Body, Index] =
      SplitBlockAndInsertSimpleForLoop(Count, NonEmpty->getIterator());
  B.SetInsertPoint(Body);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  auto GetAlignment = [&](MaybeAlign Whole) {
    return commonAlignment(Whole.valueOrOne(), Bytes);
  };
  Value *Stored = nullptr;
  if (auto *Copy = dyn_cast<MemCpyInst>(&Call)) {
    Stored = B.CreateAlignedLoad(
        Element, B.CreateInBoundsGEP(Element, Copy->getRawSource(), Index),
        GetAlignment(Copy->getSourceAlign()));
  } else {
    Type *Integer = B.getIntNTy(8 * Bytes);
    Value *Byte = B.CreateZExt(cast<MemSetInst>(Call).getValue(), Integer);
    Value *Ones = B.getInt(APInt::getSplat(8 * Bytes, APInt(8, 1)));
    Stored = B.CreateBitOrPointerCast(B.CreateMul(Byte, Ones), Element);
  }
  B.CreateAlignedStore(Stored,
                       B.CreateInBoundsGEP(Element, Call.getRawDest(), Index),
                       GetAlignment(Call.getDestAlign()));
  Call.eraseFromParent();
}

static void expandMemIntrinsics(Function &F) {
  ElementTypes Known;
  SmallVector<MemIntrinsic *> Calls;
  for (Instruction &I : instructions(F))
    if (const Value *Address = getLoadStorePointerOperand(&I)) {
      if (Type *Element = getLoadStoreType(&I)->getScalarType();
          Element->isSingleValueType() &&
          isPowerOf2_64(F.getDataLayout().getTypeStoreSize(Element)))
        Known.try_emplace(getUnderlyingObject(Address), Element);
    } else if (isa<MemCpyInst, MemSetInst>(I) && !I.isVolatile()) {
      Calls.push_back(cast<MemIntrinsic>(&I));
    }
  for (MemIntrinsic *Call : Calls)
    expandAsLoop(*Call, chooseElementType(*Call, Known));
}

/// Whether `Copy` writes more bytes than the variable `Object` has.
static bool isLargerThan(const MemIntrinsic &Copy, const Value &Object) {
  const auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  const auto *Global = dyn_cast<GlobalVariable>(&Object);
  return Length && Global && Global->getValueType()->isIntOrPtrTy() &&
         Length->getZExtValue() >
             Copy.getDataLayout().getTypeAllocSize(Global->getValueType());
}

/// Moves the loads of globals and of fields to the entry, if nothing overwrites
/// them. Loops that reload one pointer then access one array.
static void hoistInvariantLoads(Function &F, AAResults &Aliases) {
  SmallMapVector<std::pair<const Value *, MDNode *>, MemoryLocation, 8> Written;
  SmallVector<const MemIntrinsic *> Copies;
  for (Instruction &I : instructions(F))
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      AAMDNodes Tags;
      Tags.TBAA = Store->getMetadata(LLVMContext::MD_tbaa);
      const Value *Object = getUnderlyingObject(Store->getPointerOperand());
      Written.try_emplace({Object, Tags.TBAA},
                          MemoryLocation::getBeforeOrAfter(Object, Tags));
    } else if (const auto *Copy = dyn_cast<MemIntrinsic>(&I)) {
      Copies.push_back(Copy);
    }
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple() || I.getParent()->isEntryBlock() ||
        I.getType()->isFloatingPointTy())
      continue;
    APInt Offset(64, 0);
    Value *Base =
        Load->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(
            F.getDataLayout(), Offset);
    if (!isa<Argument, GlobalVariable>(Base) ||
        !isSafeToSpeculativelyExecute(Load) ||
        !all_of(make_second_range(Written),
                [&](const MemoryLocation &Stored) {
                  return Aliases.isNoAlias(Stored, MemoryLocation::get(Load));
                }) ||
        !all_of(Copies, [&](const MemIntrinsic *Copy) {
          return isLargerThan(*Copy, *Base);
        }))
      continue;
    Load->moveBefore(F.getEntryBlock().getTerminator()->getIterator());
    Load->setOperand(0, IRBuilder<>(Load).CreatePtrAdd(
                            Base, ConstantInt::get(F.getContext(), Offset)));
    Load->dropUBImplyingAttrsAndMetadata({LLVMContext::MD_tbaa});
  }
}

/// Erases hints, and restores the forms that stay linear in an inactive lane.
static void canonicalize(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    I.dropDbgRecords();
    IRBuilder<> B(&I);
    if (auto *Or = dyn_cast<PossiblyDisjointInst>(&I); Or && Or->isDisjoint())
      I.replaceAllUsesWith(B.CreateAdd(I.getOperand(0), I.getOperand(1), "",
                                       /*HasNUW=*/true, /*HasNSW=*/true));
    else if (isa<ZExtInst>(I) && I.hasNonNeg())
      I.replaceAllUsesWith(B.CreateSExt(I.getOperand(0), I.getType()));
    else if (!isHint(I))
      continue;
    I.eraseFromParent();
  }
}

static void runPasses(Function &F, FunctionAnalysisManager &FAM,
                      auto... Passes) {
  // The passes' remarks would be about code that the object does not have.
  LLVMContext &Context = F.getContext();
  std::unique_ptr<DiagnosticHandler> Handler = Context.getDiagnosticHandler();
  Context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  scope_exit RestoreHandler(
      [&] { Context.setDiagnosticHandler(std::move(Handler)); });

  FunctionPassManager Manager;
  (Manager.addPass(std::move(Passes)), ...);
  FAM.invalidate(F, PreservedAnalyses::none());
  Manager.run(F, FAM);
}

static auto adaptLoopPasses(bool UsesMemorySSA, auto... Passes) {
  LoopPassManager Manager;
  (Manager.addPass(std::move(Passes)), ...);
  return createFunctionToLoopPassAdaptor(std::move(Manager), UsesMemorySSA);
}

void simplifyIteration(Function &F, FunctionAnalysisManager &FAM) {
  PromoteLocalsPass PromoteLocals;
  runPasses(F, FAM, PromoteLocals, EarlyCSEPass(), SimplifyCFGPass(),
            PromoteLocals);
  hoistInvariantLoads(F, FAM.getResult<AAManager>(F));
  expandMemIntrinsics(F);
  runPasses(F, FAM, LowerConstantIntrinsicsPass(), InstCombinePass(),
            JumpThreadingPass(), SimplifyCFGPass(),
            adaptLoopPasses(true, LoopRotatePass(), LICMPass(LICMOptions())),
            SimplifyCFGPass(), InstCombinePass(),
            adaptLoopPasses(false, IndVarSimplifyPass(), LoopDeletionPass(),
                            LoopFullUnrollPass(/*OptLevel=*/3)),
            PromoteLocals, SimplifyCFGPass());
  hoistInvariantLoads(F, FAM.getResult<AAManager>(F));
  simplifyAccesses(F, FAM);
}

void simplifyAccesses(Function &F, FunctionAnalysisManager &FAM) {
  runPasses(
      F, FAM, GVNPass(), InstCombinePass(), DSEPass(),
      adaptLoopPasses(true, LICMPass(LICMOptions())), ADCEPass(),
      SimplifyCFGPass(
          SimplifyCFGOptions().hoistCommonInsts(true).sinkCommonInsts(true)),
      InstCombinePass(), ScalarizerPass({.ScalarizeLoadStore = true}));
  canonicalize(F);
  runPasses(F, FAM, ADCEPass(), LowerSwitchPass(), LoopSimplifyPass(),
            UnifyLoopExitsPass(), LoopSimplifyPass(), LCSSAPass());
}

} // namespace tessera::spmd
