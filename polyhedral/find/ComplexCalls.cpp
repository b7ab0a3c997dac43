#include "polyhedral/find/ComplexCalls.h"
#include "polyhedral/support/Calls.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tessera {

ComplexCallSplitter::~ComplexCallSplitter() {
  for (Function *Part : make_second_range(Parts))
    if (Part->use_empty())
      Part->eraseFromParent();
}

/// The index of the part that `U` extracts from a pair, if it is an extraction.
static std::optional<uint64_t> getExtractedIndex(const User *U) {
  if (const auto *Field = dyn_cast<ExtractValueInst>(U))
    return Field->getIndices().front();
  if (isa<ExtractElementInst>(U))
    if (const auto *Lane = dyn_cast<ConstantInt>(U->getOperand(1)))
      return Lane->getZExtValue();
  return std::nullopt;
}

Function *ComplexCallSplitter::getOrCreatePartFunction(CallInst &Call,
                                                       Instruction &Part,
                                                       uint64_t PartIndex) {
  Function *Callee = Call.getCalledFunction();
  Function *&Wrapper = Parts[{Callee, PartIndex}];
  if (Wrapper)
    return Wrapper;
  Wrapper = Function::createWithDefaultAttr(
      FunctionType::get(Part.getType(), Call.getFunctionType()->params(),
                        false),
      GlobalValue::InternalLinkage, Callee->getAddressSpace(),
      Callee->getName() + (PartIndex ? ".imaginary" : ".real"),
      Callee->getParent());
  Wrapper->setDoesNotAccessMemory();
  Wrapper->setDoesNotThrow();
  Wrapper->setWillReturn();
  Wrapper->addFnAttr(ProductPartAttribute);
  Wrapper->addFnAttr(Attribute::Cold);
  Wrapper->addFnAttr(Attribute::NoInline);

  IRBuilder<> B(BasicBlock::Create(Call.getContext(), "", Wrapper));
  CallInst *Pair = B.CreateCall(
      Callee, to_vector_of<Value *>(make_pointer_range(Wrapper->args())));
  Pair->setCallingConv(Call.getCallingConv());
  B.CreateRet(Pair->getType()->isVectorTy()
                  ? B.CreateExtractElement(Pair, PartIndex)
                  : B.CreateExtractValue(Pair, PartIndex));
  return Wrapper;
}

void ComplexCallSplitter::splitCalls(Function &F, const LoopInfo &LI) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (isComplexProduct(I) && LI.getLoopFor(I.getParent()) && !I.use_empty() &&
        all_of(I.users(), getExtractedIndex))
      Calls.push_back(cast<CallInst>(&I));
  for (CallInst *Call : Calls) {
    SmallVector<Value *> Arguments(Call->args());
    for (User *U : to_vector(Call->users())) {
      auto &Part = cast<Instruction>(*U);
      Part.replaceAllUsesWith(IRBuilder<>(Call).CreateCall(
          getOrCreatePartFunction(*Call, Part, *getExtractedIndex(U)),
          Arguments));
      Part.eraseFromParent();
    }
    Call->eraseFromParent();
  }
}

} // namespace tessera
