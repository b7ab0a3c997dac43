#include "polyhedral/support/Calls.h"
#include "polyhedral/directives/Directive.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

/// The name of the C library function that `V` calls, if it calls one.
static StringRef getLibraryCalleeName(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isDeclaration() || Call->isNoBuiltin())
    return "";
  return Callee->getName();
}

/// Whether `V` calls one of `Names`, in any of its three precisions.
static bool callsOneOf(const Value &V, ArrayRef<StringRef> Names) {
  StringRef Called = getLibraryCalleeName(V);
  return V.getType()->isFloatingPointTy() && any_of(Names, [&](StringRef Name) {
           return Called.starts_with(Name) &&
                  is_contained({"", "f", "l"}, Called.drop_front(Name.size()));
         });
}

/// Only a negative base with a fractional exponent is outside `pow`'s domain.
static bool isPowerInDomain(const Value &V) {
  if (!callsOneOf(V, {"pow"}) || cast<CallInst>(V).arg_size() != 2)
    return false;
  const auto *Base = dyn_cast<ConstantFP>(cast<CallInst>(V).getOperand(0));
  const auto *Exponent = dyn_cast<ConstantFP>(cast<CallInst>(V).getOperand(1));
  return (Base && !Base->isNegative()) ||
         (Exponent && Exponent->getValue().isInteger());
}

std::optional<ErrnoValue> getErrnoValue(const Value &V) {
  if (getLibraryCalleeName(V).empty() ||
      cast<CallInst>(V).doesNotAccessMemory())
    return std::nullopt;
  if (callsOneOf(V, {"sqrt", "sin", "cos", "tan", "asin", "acos", "fmod"}))
    return ErrnoValue::Domain;
  if (callsOneOf(V, {"exp", "exp2", "expm1", "sinh", "cosh", "tanh", "atan",
                     "atan2", "erf", "erfc", "hypot"}) ||
      isPowerInDomain(V))
    return ErrnoValue::Range;
  return std::nullopt;
}

bool isMathCall(const Value &V) {
  return getErrnoValue(V) ||
         callsOneOf(V, {"pow", "log", "log2", "log10", "log1p", "acosh",
                        "atanh", "tgamma"});
}

bool isInexactMathCall(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  if (!Call || !V.getType()->isFloatingPointTy())
    return false;
  static constexpr StringRef Names[] = {
      "pow",   "exp",  "exp2", "exp10", "expm1", "log",   "log2", "log10",
      "log1p", "sin",  "cos",  "tan",   "asin",  "acos",  "atan", "atan2",
      "sinh",  "cosh", "tanh", "asinh", "acosh", "atanh", "erf",  "cbrt"};
  if (Intrinsic::ID Id = Call->getIntrinsicID())
    return is_contained(Names, Intrinsic::getBaseName(Id).split('.').second);
  return callsOneOf(V, Names);
}

bool isPowerCall(const Value &V) {
  return callsOneOf(V, {"pow"}) || match(&V, m_Intrinsic<Intrinsic::pow>());
}

StringRef getErrnoFunctionName(const Triple &Target) {
  if (Target.isAndroid() || Target.isOSNetBSD() || Target.isOSOpenBSD() ||
      Target.isWindowsCygwinEnvironment())
    return "__errno";
  if (Target.isOSLinux() || Target.isOSFuchsia() || Target.isOSHurd())
    return "__errno_location";
  if (Target.isOSFreeBSD() || Target.isOSDarwin())
    return "__error";
  if (Target.isOSSolaris())
    return "___errno";
  return Target.isOSWindows() ? "_errno" : "";
}

bool isErrnoAddress(const Value &V) {
  return !getLibraryCalleeName(V).empty() &&
         getLibraryCalleeName(V) ==
             getErrnoFunctionName(
                 cast<CallInst>(V).getModule()->getTargetTriple());
}

bool isThreadDependent(const Instruction &I) {
  auto IsOpaqueCall = [&](const Instruction &Other) {
    const auto *Call = dyn_cast<CallBase>(&Other);
    if (!Call)
      return false;
    if (Intrinsic::ID Id = Call->getIntrinsicID())
      return Id == Intrinsic::threadlocal_address ||
             Id == Intrinsic::thread_pointer;
    // The C library declares `__errno_location` and `pthread_self` const.
    return Call->getType()->isPointerTy() || Call->arg_empty() ||
           (&Other != &I && Call->getCalledFunction() &&
            !Call->getCalledFunction()->isDeclaration());
  };
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->hasExactDefinition()
             ? any_of(instructions(*Callee), IsOpaqueCall)
             : IsOpaqueCall(I);
}

bool isSquare(const Value &V) {
  return isPowerInDomain(V) && !cast<CallInst>(V).isStrictFP() &&
         match(cast<CallInst>(V).getOperand(1), m_SpecificFP(2));
}

bool isSquareRoot(const Value &V) { return callsOneOf(V, {"sqrt"}); }

bool isComplexProduct(const Value &V) {
  return is_contained({"__mulsc3", "__muldc3"}, getLibraryCalleeName(V));
}

bool isComplexProductPart(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  return Call && Call->hasFnAttr(ProductPartAttribute);
}

static bool reportsFailedCheck(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && (Call->getIntrinsicID() == Intrinsic::ubsantrap ||
                  Call->getCalledOperand()->getName().starts_with("__ubsan_"));
}

BasicBlock *findCheckFailureBlock(BasicBlock *Block) {
  // Each loop exit on the path to a trap adds a branch.
  BasicBlock *End = Block;
  SmallPtrSet<BasicBlock *, 4> Seen;
  while (End->size() == 1 && End->getSingleSuccessor() &&
         Seen.insert(End).second)
    End = End->getSingleSuccessor();
  if (!isa<UnreachableInst>(End->getTerminator()))
    End = Block;
  return any_of(*End, reportsFailedCheck) ? End : nullptr;
}

/// Describes the instrumentation that inserted `I`, or returns null.
static const char *describeInstrumentation(const Instruction &I) {
  if (reportsFailedCheck(I))
    return isa<IntrinsicInst>(I) ? "the checks of -fsanitize-trap or -ftrapv"
                                 : "the checks of UndefinedBehaviorSanitizer";
  const Value *Target = isa<CallInst>(I) ? cast<CallInst>(I).getCalledOperand()
                        : isa<AtomicRMWInst>(I)
                            ? I.getOperand(0)
                            : getLoadStorePointerOperand(&I);
  StringRef Name = Target ? Target->stripInBoundsOffsets()->getName() : "";
  if (isa<InstrProfInstBase>(I) || Name.starts_with("__profc_"))
    return "the counters of -fprofile-instr-generate";
  if (Name.starts_with("__llvm_gcov_"))
    return "the counters of --coverage";
  if (Name.starts_with("__cyg_profile_"))
    return "the calls of -finstrument-functions";
  return nullptr;
}

std::optional<RejectReason> findInstrumentation(ArrayRef<BasicBlock *> Blocks) {
  for (const BasicBlock *Block : Blocks)
    for (const Instruction &I : *Block)
      if (const char *Description = describeInstrumentation(I))
        return RejectReason{Description + std::string(" are in the loops")};
  return std::nullopt;
}

bool isHint(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return readArrayMarker(I) ||
         (Call && Call->getType()->isVoidTy() &&
          (Call->isAssumeLikeIntrinsic() ||
           Call->getIntrinsicID() == Intrinsic::prefetch));
}

/// Attributes are not inferred yet, so look into the body, one level deep.
static bool isPureFunction(const Function &F) {
  return F.hasExactDefinition() &&
         none_of(instructions(F), [](const Instruction &I) {
           return !isHint(I) &&
                  (I.mayReadOrWriteMemory() || I.mayHaveSideEffects());
         });
}

bool isPure(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return !I.mayReadOrWriteMemory() && !I.mayHaveSideEffects() &&
           !isa<AllocaInst>(I);
  if (isComplexProduct(I) ||
      is_contained({"__divsc3", "__divdc3"}, getLibraryCalleeName(I)))
    return true;
  if (Call->doesNotAccessMemory() && Call->doesNotThrow())
    return !Call->isInlineAsm() && !Call->isConvergent();
  return Call->getCalledFunction() &&
         isPureFunction(*Call->getCalledFunction());
}

std::string getCalleeName(const Instruction &I) {
  const Function *Callee = cast<CallBase>(I).getCalledFunction();
  if (!Callee)
    return "";
  // Omit the parameters and, for a template, the return type.
  std::string Mangled = Callee->getName().str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Mangled.c_str()) || !Demangler.isFunction())
    return demangle(Mangled);
  std::unique_ptr<char, decltype(&std::free)> Name(
      Demangler.getFunctionName(nullptr, nullptr), std::free);
  return Name.get();
}

RejectReason getCallRejectReason(const CallBase &Call) {
  std::string LineSuffix = formatLine(Call.getDebugLoc());
  if (Call.isInlineAsm())
    return {"the 'asm' statement" + LineSuffix + " cannot be reordered"};
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return {"the call through a pointer" + LineSuffix +
            " may have side effects"};
  std::string CallText =
      "the call to '" + getCalleeName(Call) + "'" + LineSuffix;
  if (isMathCall(Call))
    return {CallText +
                " may set 'errno', whose last value depends on the order",
            "use -fno-math-errno"};
  if (Call.onlyReadsMemory() && Call.doesNotThrow())
    return {CallText + " may read any memory"};
  bool IsNumericFunction = Callee->isDeclaration() && !Call.arg_empty() &&
                           Call.getType()->isFloatingPointTy() &&
                           none_of(Call.args(), [](const Value *Argument) {
                             return Argument->getType()->isPointerTy();
                           });
  return {CallText + " may have side effects",
          IsNumericFunction ? "if it has none, declare the function 'const'"
                            : ""};
}

} // namespace tessera
