#include "polyhedral/generate/RuntimeTarget.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsAArch64.h"

using namespace llvm;

namespace tessera {

alignas(4) static constexpr unsigned char LinuxBitcode[] = {
#embed TESSERA_LINUX_BITCODE
};
alignas(4) static constexpr unsigned char BSDBitcode[] = {
#embed TESSERA_BSD_BITCODE
};
alignas(4) static constexpr unsigned char GenericBitcode[] = {
#embed TESSERA_GENERIC_BITCODE
};

static ArrayRef<unsigned char> selectBitcode(const Triple &Target) {
  // On other architectures LLVM may be unable to set the rounding mode, and
  // Linux may have other signal numbers and mmap flags.
  if (!Target.isX86() && !Target.isAArch64() && !Target.isRISCV() &&
      !Target.isPPC())
    return GenericBitcode;
  if (Target.isOSLinux())
    return LinuxBitcode;
  if (Target.isOSFreeBSD() || Target.isOSDarwin())
    return BSDBitcode;
  return GenericBitcode;
}

/// Gives the runtime's declaration `Name` an entry block, and returns that.
/// Returns null if this variant of the runtime has no such declaration.
static BasicBlock *startDefinition(Module &Runtime, StringRef Name) {
  Function *F = Runtime.getFunction((RuntimePrefix + Name).str());
  return F ? BasicBlock::Create(Runtime.getContext(), "", F) : nullptr;
}

static void bindErrno(Module &Runtime) {
  constexpr StringLiteral Placeholder = "get_errno_address";
  StringRef Name = getErrnoFunctionName(Runtime.getTargetTriple());
  if (!Name.empty()) {
    Runtime.getFunction((RuntimePrefix + Placeholder).str())->setName(Name);
    return;
  }
  IRBuilder<> B(startDefinition(Runtime, Placeholder));
  GlobalVariable *Dummy = Runtime.getOrInsertGlobal(
      (RuntimePrefix + "dummy_errno").str(), B.getInt32Ty());
  Dummy->setInitializer(B.getInt32(0));
  B.CreateRet(Dummy);
}

/// Emits x86 assembly whose operand $0 is `Address`. Unlike an intrinsic, it
/// compiles whatever the function's target features are.
static void emitAssembly(IRBuilder<> &B, StringRef Text, Value *Address) {
  auto *Signature = FunctionType::get(B.getVoidTy(), B.getPtrTy(), false);
  B.CreateCall(InlineAsm::get(Signature, Text, "r,~{memory},~{fpsr}",
                              /*hasSideEffects=*/true),
               Address);
}

/// Defines the functions that get and set the floating-point control registers.
static void defineFloatMode(Module &Runtime) {
  BasicBlock *GetBlock = startDefinition(Runtime, "get_float_mode");
  if (!GetBlock)
    return;
  IRBuilder<> Get(GetBlock);
  IRBuilder<> Set(startDefinition(Runtime, "set_float_mode"));
  Value *Mode = Set.GetInsertBlock()->getParent()->getArg(0);
  Value *Current = nullptr;
  if (Runtime.getTargetTriple().isX86()) {
    // MXCSR is in the low half, and the x87 control word above it.
    Value *Saved = Get.CreateAlloca(Get.getInt64Ty());
    Get.CreateStore(Get.getInt64(0), Saved);
    emitAssembly(Get, "stmxcsr ($0)\n\tfnstcw 4($0)", Saved);
    Current = Get.CreateLoad(Get.getInt64Ty(), Saved);
    Value *Restored = Set.CreateAlloca(Set.getInt64Ty());
    Set.CreateStore(Mode, Restored);
    // Unmasking an x87 exception whose flag is still set would trap.
    emitAssembly(Set, "ldmxcsr ($0)\n\tfnclex\n\tfldcw 4($0)", Restored);
  } else if (Runtime.getTargetTriple().isAArch64()) {
    Current = Get.CreateIntrinsic(Intrinsic::aarch64_get_fpcr, {});
    Set.CreateIntrinsic(Intrinsic::aarch64_set_fpcr, {Mode});
    Set.CreateIntrinsic(Intrinsic::aarch64_set_fpsr, {Set.getInt64(0)});
  } else {
    Current =
        Get.CreateIntrinsic(Intrinsic::get_rounding, {Get.getInt32Ty()}, {});
    Set.CreateIntrinsic(Intrinsic::set_rounding,
                        {Set.CreateTrunc(Mode, Set.getInt32Ty())});
  }
  Get.CreateRet(Get.CreateZExt(Current, Get.getInt64Ty()));
  Set.CreateRetVoid();
}

/// Defines the functions that get and add floating-point exception flags.
static void defineFloatFlags(Module &Runtime) {
  BasicBlock *GetBlock = startDefinition(Runtime, "get_float_flags");
  if (!GetBlock)
    return;
  IRBuilder<> Get(GetBlock);
  IRBuilder<> Add(startDefinition(Runtime, "add_float_flags"));
  Value *Added = Add.GetInsertBlock()->getParent()->getArg(0);
  Type *Word = Get.getInt64Ty();
  Value *Flags = Get.getInt64(0);
  if (Runtime.getTargetTriple().isX86()) {
    // MXCSR and the x87 status word have their flags in the same bits, and
    // fetestexcept returns the union. Setting one in MXCSR never traps.
    constexpr uint64_t FlagMask = 0x3f;
    Value *Saved = Get.CreateAlloca(Word);
    Get.CreateStore(Get.getInt64(0), Saved);
    emitAssembly(Get, "stmxcsr ($0)\n\tfnstsw 4($0)", Saved);
    Value *Both = Get.CreateLoad(Word, Saved);
    Flags =
        Get.CreateAnd(Get.CreateOr(Both, Get.CreateLShr(Both, 32)), FlagMask);
    Value *Status = Add.CreateAlloca(Word);
    Add.CreateStore(Add.getInt64(0), Status);
    emitAssembly(Add, "stmxcsr ($0)", Status);
    Add.CreateStore(Add.CreateOr(Add.CreateLoad(Word, Status), Added), Status);
    emitAssembly(Add, "ldmxcsr ($0)", Status);
  } else if (Runtime.getTargetTriple().isAArch64()) {
    Flags = Get.CreateIntrinsic(Intrinsic::aarch64_get_fpsr, {});
    Value *Status = Add.CreateIntrinsic(Intrinsic::aarch64_get_fpsr, {});
    Add.CreateIntrinsic(Intrinsic::aarch64_set_fpsr,
                        {Add.CreateOr(Status, Added)});
  }
  Get.CreateRet(Flags);
  Add.CreateRetVoid();
}

static void defineStoreTileConfiguration(Module &Runtime) {
  if (BasicBlock *Block =
          startDefinition(Runtime, "store_tile_configuration")) {
    IRBuilder<> B(Block);
    emitAssembly(B, "sttilecfg ($0)", Block->getParent()->getArg(0));
    B.CreateRetVoid();
  }
}

/// Makes a declaration of the C library or OpenMP follow the ABI of `M`.
static void adaptDeclaration(Function &F, const Module &M) {
  const Triple &Target = M.getTargetTriple();
  // Only ELF linkers accept a weak reference that no library defines.
  if (F.hasExternalWeakLinkage() && !Target.isOSBinFormatELF())
    F.replaceAllUsesWith(ConstantPointerNull::get(F.getType()));
  if (M.getRtLibUseGOT())
    F.addFnAttr(Attribute::NonLazyBind);
  Attribute::AttrKind Extension =
      TargetLibraryInfo::getExtAttrForI32Param(Target);
  for (Argument &Parameter : F.args())
    if (Extension != Attribute::None && Parameter.getType()->isIntegerTy(32))
      Parameter.addAttr(Extension);
}

std::unique_ptr<Module> loadRuntime(const Module &M) {
  std::unique_ptr<Module> Runtime = cantFail(parseBitcodeFile(
      {toStringRef(selectBitcode(M.getTargetTriple())), "runtime"},
      M.getContext()));
  Runtime->setTargetTriple(M.getTargetTriple());
  Runtime->setDataLayout(M.getDataLayout());
  for (NamedMDNode &Node : make_early_inc_range(Runtime->named_metadata()))
    Node.eraseFromParent();
  bindErrno(*Runtime);
  defineFloatMode(*Runtime);
  defineFloatFlags(*Runtime);
  defineStoreTileConfiguration(*Runtime);
  for (Function &F : *Runtime) {
    for (StringRef Name : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Name);
    if (F.isDeclaration() && !F.isIntrinsic())
      adaptDeclaration(F, M);
  }
  return Runtime;
}

} // namespace tessera
