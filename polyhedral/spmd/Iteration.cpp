#include "polyhedral/spmd/Iteration.h"
#include "polyhedral/directives/Directive.h"
#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/find/Inlining.h"
#include "polyhedral/spmd/Simplification.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tessera::spmd {

static constexpr unsigned MaxInstructionCount = 16000;
/// Each becomes about a hundred vector instructions.
static constexpr int MaxMathCallCount = 40;

bool maySetErrno(const Instruction &I) { return isMathCall(I) && !isPure(I); }

void Iteration::FunctionEraser::operator()(Function *F) const {
  FAM->clear(*F, F->getName());
  F->eraseFromParent();
}

Iteration::OwnedFunction Iteration::createFunction(FunctionType *Signature,
                                                   StringRef Suffix) {
  Function &Parent = *Source.L.getHeader()->getParent();
  // The iterations of a loop's ancestors may still exist. A name collision
  // would change how LLVM names later constants.
  Function *Created = Function::Create(
      Signature, GlobalValue::ExternalLinkage,
      Parent.getName() + Suffix + Twine(Source.L.getHeader()->getNumber()),
      Parent.getParent());
  Created->setDoesNotThrow();
  return {Created, {&FAM}};
}

bool Iteration::isMarker(const Instruction &I) const {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call &&
         is_contained({EndMarker.get(), CheckMarker.get(), KeepMarker.get()},
                      Call->getCalledOperand());
}

bool Iteration::isCarried(const Value *V) const {
  const auto *Parameter = dyn_cast<Argument>(V);
  return Parameter && Parameter->getArgNo() >= Source.Inductions.size() &&
         Parameter->getArgNo() < getPhiCount();
}

/// Whether `U` copies all of `Local` before its other uses, as for an argument
/// that is passed by value.
static bool initializesWhole(const User *U, const AllocaInst &Local,
                             const DominatorTree &DT) {
  const auto *Copy = dyn_cast<MemIntrinsic>(U);
  const auto *Length =
      Copy ? dyn_cast<ConstantInt>(Copy->getLength()) : nullptr;
  return Length && Copy->getRawDest() == &Local &&
         count(Copy->args(), &Local) == 1 &&
         Local.getAllocationSize(Local.getDataLayout()) ==
             TypeSize::getFixed(Length->getZExtValue()) &&
         all_of(Local.users(), [&](const User *Other) {
           return Other == U || DT.dominates(Copy, cast<Instruction>(Other));
         });
}

/// Whether no iteration of `L` can read what another has written to `V`.
static bool isLocalTo(const Value *V, const Loop &L, const DominatorTree &DT) {
  const auto *Local = dyn_cast<AllocaInst>(V);
  if (!Local || !Local->isStaticAlloca() ||
      !all_of(Local->users(), [&](const User *U) {
        return L.contains(cast<Instruction>(U)) || isa<LifetimeIntrinsic>(U);
      }))
    return false;
  auto IsStart = [](const User *U) {
    return isa<LifetimeIntrinsic>(U) &&
           cast<IntrinsicInst>(U)->getIntrinsicID() ==
               Intrinsic::lifetime_start;
  };
  if (none_of(Local->users(), IsStart))
    return any_of(Local->users(), [&](const User *U) {
      return initializesWhole(U, *Local, DT);
    });
  return all_of(Local->users(), [&](const User *U) {
    return !IsStart(U) || L.contains(cast<Instruction>(U));
  });
}

/// The operands of `I` that an iteration needs.
static auto getNeededOperands(Instruction &I) {
  return make_range(I.op_begin(),
                    isCheckMarker(I) ? I.op_begin() + 1 : I.op_end());
}

void Iteration::cloneLoop() {
  const Loop &L = Source.L;
  BasicBlock *Header = L.getHeader();
  SmallVector<Value *> Phis;
  for (const Induction &Variable : Source.Inductions)
    Phis.push_back(Variable.Phi);
  append_range(Phis, Source.Carried);
  SetVector<Value *> Outside;
  auto AddInput = [&](Value *V) {
    if (isa<Argument>(V) ||
        (isa<Instruction>(V) && !L.contains(cast<Instruction>(V))))
      Outside.insert(V);
  };
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (Block == Header && isa<PHINode>(I))
        AddInput(cast<PHINode>(I).getIncomingValueForBlock(L.getLoopLatch()));
      else
        for_each(getNeededOperands(I), AddInput);
  AddInput(Source.Bound);
  copy_if(Outside, std::back_inserter(LiveIns), [&](const Value *V) {
    return !isLocalTo(
        V, L, FAM.getResult<DominatorTreeAnalysis>(*Header->getParent()));
  });

  IRBuilder<> B(Header->getContext());
  SmallVector<Type *> Types(map_range(Phis, std::mem_fn(&Value::getType)));
  Types.append(Source.Inductions.size(), B.getInt64Ty());
  append_range(Types, map_range(LiveIns, std::mem_fn(&Value::getType)));
  Body = createFunction(FunctionType::get(B.getVoidTy(), Types, false),
                        ".iteration.");
  Body->addFnAttrs(AttrBuilder(
      B.getContext(), Header->getParent()->getAttributes().getFnAttrs()));
  Body->removeFnAttr(Attribute::Memory);
  Body->removeFnAttr(Attribute::NoReturn);

  ValueToValueMapTy Clones;
  BasicBlock *Entry = BasicBlock::Create(B.getContext(), "", Body.get());
  B.SetInsertPoint(Entry);
  for (auto [LiveIn, Parameter] :
       zip(LiveIns, drop_begin(Body->args(), Types.size() - LiveIns.size())))
    Clones[LiveIn] = &Parameter;
  for (Value *Local : Outside)
    if (!Clones.count(Local))
      Clones[Local] = B.Insert(cast<Instruction>(Local)->clone());
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *Block : L.blocks())
    Clones[Block] =
        Blocks.emplace_back(CloneBasicBlock(Block, Clones, "", Body.get()));
  for (auto [Phi, Parameter] : zip(Phis, Body->args())) {
    cast<Instruction>(Clones[Phi])->eraseFromParent();
    Clones[Phi] = &Parameter;
  }
  B.CreateBr(Blocks.front());

  Instruction *Test = Blocks.front()->getTerminator();
  ReplaceInstWithInst(Test, BranchInst::Create(Test->getSuccessor(
                                !L.contains(Test->getSuccessor(0)))));
  BasicBlock *Exit =
      Blocks.emplace_back(BasicBlock::Create(B.getContext(), "", Body.get()));
  Instruction *Backedge =
      cast<BasicBlock>(Clones[L.getLoopLatch()])->getTerminator();
  Backedge->replaceSuccessorWith(Header, Exit);
  Backedge->setMetadata(LLVMContext::MD_loop, nullptr);
  SmallVector<Value *> Results;
  for (PHINode *Phi : Source.Carried)
    Results.push_back(Phi->getIncomingValueForBlock(L.getLoopLatch()));
  Results.push_back(Source.Bound);
  B.SetInsertPoint(Exit);
  B.CreateCall(EndMarker.get(), Results);
  B.CreateRetVoid();

  for (BasicBlock *Block : Blocks)
    for (Instruction &I : make_early_inc_range(*Block)) {
      I.dropDbgRecords();
      if (isCheckMarker(I)) {
        IRBuilder<>(&I).CreateCall(CheckMarker.get(), I.getOperand(0));
        I.eraseFromParent();
      } else if (readArrayMarker(I)) {
        I.eraseFromParent();
      }
    }
  remapInstructionsInBlocks(Blocks, Clones);
}

/// Whether `Object` is a variable that only its function and OpenMP's loop
/// scheduling access, which does not keep its address.
static bool isOpenMPBound(const Value &Object) {
  return isa<AllocaInst>(Object) && all_of(Object.uses(), [](const Use &U) {
           const auto *Call = dyn_cast<CallInst>(U.getUser());
           StringRef Callee = Call ? Call->getCalledOperand()->getName() : "";
           return isa<LoadInst, LifetimeIntrinsic>(U.getUser()) ||
                  (isa<StoreInst>(U.getUser()) &&
                   U.getOperandNo() == StoreInst::getPointerOperandIndex()) ||
                  Callee.starts_with("__kmpc_for_static_init") ||
                  Callee.starts_with("__kmpc_dispatch_next");
         });
}

/// Tells alias analysis and LICM what the enclosing function knows of each
/// pointer.
void Iteration::addParameterAttributes() {
  SmallVector<const Value *> Objects;
  auto AddObjects = [&](const Value *V) {
    if (V->getType()->isPointerTy())
      getUnderlyingObjects(V, Objects, /*LI=*/nullptr, /*MaxLookup=*/0);
  };
  for_each(LiveIns, AddObjects);
  for (const PHINode &Phi : Source.L.getHeader()->phis())
    AddObjects(&Phi);
  for (auto [LiveIn, Parameter] :
       zip(LiveIns,
           drop_begin(Body->args(), Body->arg_size() - LiveIns.size()))) {
    if (!LiveIn->getType()->isPointerTy())
      continue;
    const Value *Object = getUnderlyingObject(LiveIn);
    if (isIdentifiedFunctionLocal(Object) && count(Objects, Object) == 1 &&
        (isOpenMPBound(*Object) ||
         !PointerMayBeCaptured(Object, /*ReturnCaptures=*/false)))
      Parameter.addAttr(Attribute::NoAlias);
    bool MayBeNull = false;
    bool MayBeFreed = false;
    const DataLayout &Layout = Body->getDataLayout();
    if (uint64_t Bytes = LiveIn->getPointerDereferenceableBytes(
            Layout, MayBeNull, MayBeFreed);
        Bytes && !MayBeNull && !MayBeFreed && !isa<AllocaInst>(LiveIn)) {
      AttrBuilder Known(Body->getContext());
      Known.addDereferenceableAttr(Bytes).addAlignmentAttr(
          LiveIn->getPointerAlignment(Layout));
      Parameter.addAttrs(Known);
    }
  }
}

/// Replaces the branches of inlined callees that throw or abort with markers.
void Iteration::replaceChecks() {
  for (BasicBlock &Block : *Body) {
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (!Branch || Branch->isUnconditional())
      continue;
    bool FailsIfTrue = isFailureBlock(*Branch->getSuccessor(0));
    if (FailsIfTrue == isFailureBlock(*Branch->getSuccessor(1)))
      continue;
    IRBuilder<> B(Branch);
    B.CreateCall(CheckMarker.get(), FailsIfTrue
                                        ? B.CreateNot(Branch->getCondition())
                                        : Branch->getCondition());
    Branch->setCondition(B.getInt1(!FailsIfTrue));
    ConstantFoldTerminator(&Block);
  }
  EliminateUnreachableBlocks(*Body);
}

void Iteration::inlineCalls() {
  const TargetTransformInfo &Target =
      FAM.getResult<TargetIRAnalysis>(*Source.L.getHeader()->getParent());
  unsigned InstructionCount = Body->getInstructionCount();
  for (unsigned Depth = 0; Depth < MaxCallDepth; ++Depth) {
    SmallVector<CallBase *> Calls;
    for (Instruction &I : instructions(*Body)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (Callee && isSmallCallee(*Callee, MaxInlinedInstructions) &&
          !Call->isNoInline() && !hasDirectives(*Callee) &&
          Target.areInlineCompatible(Body.get(), Callee) &&
          AttributeFuncs::areInlineCompatible(*Body, *Callee) &&
          isInlineViable(*Callee).isSuccess() &&
          keepsRoundingIfInlined(*Call)) {
        Calls.push_back(Call);
        InstructionCount += Callee->getInstructionCount();
      }
    }
    if (InstructionCount > MaxInstructionCount)
      throwRejection("it has more than " + Twine(MaxInstructionCount) +
                     " instructions, with those of its callees");
    if (Calls.empty())
      return;
    for (CallBase *Call : Calls) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
    replaceChecks();
  }
}

static bool fitsLane(const Type *T) {
  return T->isFloatTy() || T->isDoubleTy() ||
         (T->isPointerTy() && T->getPointerAddressSpace() == 0) ||
         (T->isIntegerTy() &&
          is_contained({1U, 8U, 16U, 32U, 64U}, T->getIntegerBitWidth()));
}

static void requireWidenable(const Instruction &I) {
  std::string LineSuffix = formatLine(I.getDebugLoc());
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Call &&
      (isa<InvokeInst>(I) || Call->isStrictFP() ||
       !(isPure(I) || isMathCall(I)) || isThreadDependent(I) ||
       (maySetErrno(I) &&
        getErrnoFunctionName(I.getModule()->getTargetTriple()).empty())))
    throwRejection(getCallRejectReason(*Call));
  if (I.isVolatile() || I.isAtomic())
    throwRejection("the volatile or atomic access" + LineSuffix +
                   " cannot be reordered");
  bool IsSupported =
      Call ||
      isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
          FreezeInst, GetElementPtrInst, PHINode, LoadInst, StoreInst,
          BranchInst, ReturnInst>(I) ||
      (isa<AllocaInst>(I) && cast<AllocaInst>(I).isStaticAlloca());
  if (!IsSupported || !(I.getType()->isVoidTy() || fitsLane(I.getType())) ||
      (isa<LoadInst, StoreInst>(I) && getLoadStoreType(&I)->isIntegerTy(1)) ||
      !all_of(I.operand_values(), [](const Value *Operand) {
        return isa<BasicBlock>(Operand) || fitsLane(Operand->getType());
      }))
    throwRejection("the operation" + LineSuffix + " has no vector form");
}

Iteration::Iteration(const CountedLoop &Source, FunctionAnalysisManager &FAM)
    : Source(Source), FAM(FAM) {
  LLVMContext &Context = Source.L.getHeader()->getContext();
  Type *Void = Type::getVoidTy(Context);
  EndMarker = createFunction(FunctionType::get(Void, true), ".end.");
  CheckMarker = createFunction(
      FunctionType::get(Void, Type::getInt1Ty(Context), false), ".check.");
  EndMarker->setOnlyAccessesInaccessibleMemory();
  CheckMarker->setOnlyAccessesInaccessibleMemory();
  CheckMarker->addFnAttr(MarkerAttribute);
  cloneLoop();
  if (any_of(LiveIns, [](const Value *V) { return isErrnoAddress(*V); }))
    throwRejection("the loop uses 'errno'");
  addParameterAttributes();
  inlineCalls();
  simplifyIteration(*Body, FAM);
  validate();
  if (dropUnusedCarried())
    simplifyAccesses(*Body, FAM);
  validate();
}

/// A variable that is declared without a value seems to be carried, on paths
/// that never read it. Returns whether there was one.
bool Iteration::dropUnusedCarried() {
  // The handler of a check that fails in the original loop may read any.
  if (!CheckMarker->use_empty())
    return false;
  bool Changed = false;
  for (auto [Index, Phi] : enumerate(Source.Carried)) {
    SetVector<const Value *> Copies;
    Copies.insert(getCarried(Index));
    bool IsUsed = any_of(Phi->users(), [&](const User *U) {
      // The original loop evaluates its header once more.
      const auto *I = cast<Instruction>(U);
      return !Source.L.contains(I) || I->getParent() == Source.L.getHeader();
    });
    for (size_t Next = 0; Next < Copies.size() && !IsUsed; ++Next)
      for (const Use &U : Copies[Next]->uses())
        if (isa<PHINode>(U.getUser()) ||
            (isa<SelectInst>(U.getUser()) && U.getOperandNo()))
          Copies.insert(U.getUser());
        else
          IsUsed |= U.getUser() != End || U.getOperandNo() != Index;
    if (IsUsed)
      continue;
    End->setArgOperand(Index, getCarried(Index));
    Changed = true;
  }
  return Changed;
}

void Iteration::removeRedundantAccesses(ArrayRef<Instruction *> KeptLoads) {
  KeepMarker = createFunction(EndMarker->getFunctionType(), ".keep.");
  KeepMarker->setOnlyAccessesInaccessibleMemory();
  KeepMarker->setWillReturn();
  for (Instruction *Load : KeptLoads)
    IRBuilder<>(Load->getNextNode()).CreateCall(KeepMarker.get(), Load);
  HasSpeculativeLoads = true;
  simplifyAccesses(*Body, FAM);
  validate();
}

void Iteration::validate() {
  ReversePostOrderTraversal<const Function *> Order(Body.get());
  if (!EndMarker->hasOneUse() ||
      containsIrreducibleCFG<const BasicBlock *>(Order, get<LoopAnalysis>()) ||
      any_of(get<LoopAnalysis>().getLoopsInPreorder(), [](const Loop *L) {
        return !L->isLoopSimplifyForm() || !L->getUniqueExitBlock();
      }))
    throwRejection(describeLoop(Source.L.getStartLoc()) +
                   " has irreducible control flow, or an endless loop");
  End = cast<CallInst>(EndMarker->user_back());
  if (count_if(instructions(*Body), isInexactMathCall) > MaxMathCallCount)
    throwRejection("it has more than " + Twine(MaxMathCallCount) +
                   " calls of math functions");
  for (const Instruction &I : instructions(*Body))
    if (!isMarker(I))
      requireWidenable(I);
  if (!all_of(End->args(),
              [](const Value *V) { return fitsLane(V->getType()); }))
    throwRejection(
        "a value that it carries between iterations has no vector form");
}

} // namespace tessera::spmd
