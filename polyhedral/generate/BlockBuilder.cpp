#include "polyhedral/generate/BlockBuilder.h"
#include "polyhedral/generate/KernelPipeline.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace tessera {

BasicBlock *BlockBuilder::createBlock(const Twine &Name) {
  return Blocks.emplace_back(BasicBlock::Create(B.getContext(), Name, &Parent));
}

AllocaInst *BlockBuilder::createAlloca(Type *T, const Twine &Name) {
  return IRBuilder<>(Entry, Entry->begin()).CreateAlloca(T, nullptr, Name);
}

void BlockBuilder::emitCheck(Value *Condition) {
  if (Condition == B.getTrue())
    return;
  BasicBlock *PassedBlock = createBlock("passed");
  // No branch weights: the original loops must not be compiled as cold code.
  B.CreateCondBr(Condition, PassedBlock, Fallback);
  B.SetInsertPoint(PassedBlock);
}

Value *BlockBuilder::emitGuarded(Value *Condition,
                                 function_ref<Value *()> Body) {
  if (!Condition || Condition == B.getTrue())
    return Body();
  BasicBlock *From = B.GetInsertBlock();
  BasicBlock *Then = createBlock("active");
  BasicBlock *After = createBlock("after");
  B.CreateCondBr(Condition, Then, After);
  B.SetInsertPoint(Then);
  Value *Result = Body();
  Then = B.GetInsertBlock();
  B.CreateBr(After);
  B.SetInsertPoint(After);
  if (!Result || Result->getType()->isVoidTy())
    return nullptr;
  PHINode *Merged = B.CreatePHI(Result->getType(), 2);
  Merged->addIncoming(Result, Then);
  Merged->addIncoming(Constant::getNullValue(Result->getType()), From);
  return Merged;
}

void BlockBuilder::emitIfElse(Value *Condition, function_ref<void()> Then,
                              function_ref<void()> Else) {
  BasicBlock *First = createBlock("then");
  BasicBlock *Second = createBlock("else");
  BasicBlock *After = createBlock("endif");
  B.CreateCondBr(Condition, First, Second);
  for (auto [Start, Body] : {std::pair(First, Then), {Second, Else}}) {
    B.SetInsertPoint(Start);
    Body();
    B.CreateBr(After);
  }
  B.SetInsertPoint(After);
}

Value *BlockBuilder::splatToMatch(Value *V, Value *Reference) {
  auto *Vector = dyn_cast<VectorType>(Reference->getType());
  if (!Vector || V->getType()->isVectorTy())
    return V;
  return B.CreateVectorSplat(Vector->getElementCount(), V);
}

AllocaInst *BlockBuilder::createVariable(Value *Initial) {
  AllocaInst *Variable = createAlloca(Initial->getType());
  B.CreateStore(Initial, Variable);
  return Variable;
}

void BlockBuilder::emitUnlikely(Value *Condition, function_ref<void()> Body) {
  BasicBlock *Then = createBlock("unlikely");
  BasicBlock *After = createBlock("after");
  B.CreateCondBr(Condition, Then, After,
                 MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(Then);
  Body();
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

void BlockBuilder::emitDoWhile(function_ref<Value *()> Body, bool IsFinal) {
  BasicBlock *Header = createBlock("loop");
  B.CreateBr(Header);
  B.SetInsertPoint(Header);
  Value *Repeats = Body();
  BasicBlock *Exit = createBlock("exit");
  Instruction *Latch = B.CreateCondBr(Repeats, Header, Exit);
  B.SetInsertPoint(Exit);
  if (!IsFinal)
    return;
  LLVMContext &Context = B.getContext();
  auto GetProperty = [&](StringRef Name) {
    return MDNode::get(Context, MDString::get(Context, Name));
  };
  MDNode *LoopID = MDNode::getDistinct(
      Context, {nullptr, GetProperty("llvm.loop.disable_nonforced"),
                GetProperty(ScheduledMarker)});
  LoopID->replaceOperandWith(0, LoopID);
  Latch->setMetadata(LLVMContext::MD_loop, LoopID);
}

void BlockBuilder::emitCountedLoop(Value *Count,
                                   function_ref<void(Value *)> Body,
                                   bool IsFinal) {
  BasicBlock *Preheader = B.GetInsertBlock();
  emitDoWhile(
      [&] {
        PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
        Index->addIncoming(getInt(0), Preheader);
        Body(Index);
        Value *Next = B.CreateNSWAdd(Index, getInt(1));
        Index->addIncoming(Next, B.GetInsertBlock());
        return B.CreateICmpSLT(Next, Count);
      },
      IsFinal);
}

} // namespace tessera
