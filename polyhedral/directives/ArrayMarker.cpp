#include "polyhedral/directives/Directive.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ModRef.h"

using namespace llvm;

namespace tessera {

std::optional<ArrayMarker> readArrayMarker(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || Call->getCalledOperand()->getName() != ArrayMarkerName ||
      Call->arg_size() != 2)
    return std::nullopt;
  Value *Address = Call->getArgOperand(0);
  const auto *Size = dyn_cast<ConstantInt>(Call->getArgOperand(1));
  if (!Size || !Address->getType()->isPointerTy())
    return std::nullopt;
  return ArrayMarker{Call->getFnAttr(ArrayMarkerName).getValueAsString().str(),
                     Address, Size->getLimitedValue()};
}

/// Writing inaccessible memory keeps the call alive, and lets every load and
/// store move across it.
static FunctionCallee declareMarkerFunction(Module &M) {
  LLVMContext &Context = M.getContext();
  AttrBuilder Function(Context), Address(Context);
  Function.addMemoryAttr(MemoryEffects::inaccessibleMemOnly());
  for (Attribute::AttrKind Kind :
       {Attribute::NoCallback, Attribute::NoFree, Attribute::NoMerge,
        Attribute::NoSync, Attribute::NoUnwind, Attribute::WillReturn})
    Function.addAttribute(Kind);
  Address.addCapturesAttr(CaptureInfo::none());
  Address.addAttribute(Attribute::ReadNone);
  return M.getOrInsertFunction(
      ArrayMarkerName,
      AttributeList::get(Context, AttributeSet::get(Context, Function), {},
                         {AttributeSet::get(Context, Address)}),
      Type::getVoidTy(Context), PointerType::getUnqual(Context),
      Type::getInt64Ty(Context));
}

void writeArrayMarker(const ArrayMarker &Marker, Instruction &InsertBefore) {
  IRBuilder<> Builder(&InsertBefore);
  CallInst *Call = Builder.CreateCall(
      declareMarkerFunction(*InsertBefore.getModule()),
      {Builder.CreateAddrSpaceCast(Marker.Address, Builder.getPtrTy()),
       Builder.getInt64(Marker.ObjectSize)});
  Call->addFnAttr(
      Attribute::get(Call->getContext(), ArrayMarkerName, Marker.Name));
}

} // namespace tessera
