#include "polyhedral/spmd/CallSite.h"
#include "polyhedral/generate/Guards.h"
#include "polyhedral/spmd/Kernel.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/support/InlineCostGate.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace tessera::spmd {

/// The parameters from which a uniform operand of an inexact math
/// call is computed, if LLVM folds that call once they are all constant.
static SmallVector<SmallVector<const Value *>>
collectFoldableInputs(const Plan &P) {
  SmallVector<SmallVector<const Value *>> Groups;
  auto AddGroup = [&](ArrayRef<const Value *> Operands) {
    SetVector<const Value *> Inputs(from_range, Operands);
    SmallVector<const Value *> Leaves;
    for (size_t Index = 0; Index < Inputs.size(); ++Index) {
      const Value *V = Inputs[Index];
      const auto *I = dyn_cast<Instruction>(V);
      if (!P.Shapes.isUniform(V) || P.It.isCarried(V) ||
          (isa_and_present<PHINode>(I) &&
           P.Shapes.Order.Loops.isLoopHeader(I->getParent())))
        return;
      if (I)
        Inputs.insert_range(I->operand_values());
      else if (isa<Argument>(V))
        Leaves.push_back(V);
    }
    if (!Leaves.empty())
      Groups.push_back(Leaves);
  };
  // LLVM may fold a call into each arm of a choice.
  SetVector<const Value *> Operands;
  for (const Instruction *I : P.Shapes.Order.Instructions)
    if (isPowerCall(*I) ||
        (isInexactMathCall(*I) && cast<CallInst>(I)->arg_size() == 1))
      Operands.insert_range(cast<CallInst>(I)->args());
    else if (isInexactMathCall(*I))
      AddGroup(to_vector_of<const Value *>(cast<CallInst>(I)->args()));
  for (size_t Index = 0; Index < Operands.size(); ++Index) {
    const Value *V = Operands[Index];
    if (isa<SelectInst, PHINode, FPExtInst, FPTruncInst>(V))
      Operands.insert_range(
          drop_begin(cast<User>(V)->operand_values(), isa<SelectInst>(V)));
    else
      AddGroup(V);
  }
  return Groups;
}

/// Checks that inlining has not changed the rounding of the original loop.
static void emitInliningGuards(BlockBuilder &F, const Plan &P,
                               ArrayRef<Value *> Arguments) {
  IRBuilder<> &B = F.B;
  for (ArrayRef<const Value *> Leaves : collectFoldableInputs(P)) {
    Value *MayFold = B.getTrue();
    for (const Value *Leaf : Leaves) {
      Value *V = Arguments[cast<Argument>(Leaf)->getArgNo()];
      // LLVM knows the contents of an object only if it knows the object.
      Value *IsKnown =
          V->getType()->isPointerTy()
              ? B.CreateIsNotNeg(B.CreateIntrinsic(
                    B.getInt64Ty(), Intrinsic::objectsize,
                    {V, B.getFalse(), B.getTrue(), B.getFalse()}))
              : B.CreateIntrinsic(Intrinsic::is_constant, {V->getType()}, {V});
      MayFold = B.CreateAnd(MayFold, IsKnown);
    }
    F.emitCheck(B.CreateNot(MayFold));
  }
  if (P.Target.FusionDependsOnCaller &&
      any_of(make_pointee_range(P.Shapes.Order.Instructions),
             mayMultiplyAndAdd))
    F.emitCheck(B.CreateNot(probeFusion(F, F.createAlloca(B.getInt32Ty()))));
}

Function *emitKernelCall(const Plan &P, const Options &Opts,
                         ScalarEvolution &SE) {
  if (Opts.InlinesAtLink && !collectFoldableInputs(P).empty())
    throwRejection(getLinkTimeFoldingReason());
  Function *Kernel = createKernel(P, Opts);
  const Loop &L = P.Source.L;
  BasicBlock *Preheader = L.getLoopPreheader();
  BlockBuilder F(*Preheader->getParent());
  IRBuilder<> &B = F.B;
  F.Entry = &F.Parent.getEntryBlock();
  B.SetInsertPoint(Preheader->getTerminator());
  B.SetCurrentDebugLocation(L.getStartLoc());
  SmallVector<PHINode *> Phis(
      map_range(P.Source.Inductions, std::mem_fn(&Induction::Phi)));
  append_range(Phis, P.Source.Carried);
  SmallVector<Value *> Arguments;
  for (PHINode *Phi : Phis)
    Arguments.push_back(Phi->getIncomingValueForBlock(Preheader));
  SCEVExpander Expander(SE, "step", /*PreserveLCSSA=*/false);
  for (const Induction &Variable : P.Source.Inductions)
    Arguments.push_back(Expander.expandCodeFor(findStep(Variable.Phi, L, SE),
                                               nullptr, B.GetInsertPoint()));
  append_range(Arguments, P.It.LiveIns);
  Value *TripCount = P.Source.emitTripCount(B);
  Value *IsProfitable = B.CreateICmpSGE(TripCount, F.getInt(P.MinTripCount));
  if (P.RowLength)
    IsProfitable = B.CreateAnd(
        IsProfitable,
        B.CreateICmpULE(B.CreateFreeze(Expander.expandCodeFor(
                            P.RowLength, nullptr, B.GetInsertPoint())),
                        F.getInt(P.MaxRowLength)));

  Preheader->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Preheader);
  BasicBlock *Resume = F.createBlock("tessera.resume");
  F.Fallback = F.createBlock("tessera.declined");
  BranchInst::Create(Resume, F.Fallback);
  if (!F.Parent.hasFnAttribute(Attribute::NoInline))
    F.emitCheck(B.CreateNot(emitIsInlineCostAnalysis(B)));
  F.emitCheck(IsProfitable);
  emitInliningGuards(F, P, Arguments);
  SmallVector<Value *> KernelArguments{TripCount};
  append_range(KernelArguments, Arguments);
  SmallVector<AllocaInst *> Results;
  for (const PHINode *Phi : P.Source.Carried)
    Results.push_back(F.createAlloca(Phi->getType()));
  append_range(KernelArguments, Results);
  Value *DoneCount = B.CreateCall(Kernel, KernelArguments);
  size_t InductionCount = P.Source.Inductions.size();
  for (auto [Index, Phi] : enumerate(Phis)) {
    Value *Reached = Index < InductionCount
                         ? emitAdvanced(B, Arguments[Index], DoneCount,
                                        Arguments[Phis.size() + Index])
                         : F.loadVariable(Results[Index - InductionCount]);
    PHINode *Start = PHINode::Create(Phi->getType(), 2, "", Resume);
    Start->addIncoming(Arguments[Index], F.Fallback);
    Start->addIncoming(Reached, B.GetInsertBlock());
    Phi->setIncomingValueForBlock(Preheader, Start);
  }
  B.CreateBr(Resume);
  BranchInst::Create(L.getHeader(), Resume)->setDebugLoc(L.getStartLoc());
  L.getHeader()->replacePhiUsesWith(Preheader, Resume);
  return Kernel;
}

} // namespace tessera::spmd
