#include "polyhedral/generate/Runtime.h"
#include "polyhedral/generate/RuntimeTarget.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace tessera {

/// `Signature` has a letter for the result and for each parameter: `p` for a
/// pointer, `i` for 64 bits and `v` for void.
static FunctionCallee declareFunction(Module &M, const Twine &Name,
                                      StringRef Signature) {
  IRBuilder<> B(M.getContext());
  SmallVector<Type *> Types;
  for (char Letter : Signature)
    Types.push_back(Letter == 'p'   ? B.getPtrTy()
                    : Letter == 'i' ? B.getInt64Ty()
                                    : B.getVoidTy());
  FunctionCallee Callee = M.getOrInsertFunction(
      (RuntimePrefix + Name).str(),
      FunctionType::get(Types[0], ArrayRef(Types).drop_front(), false));
  cast<Function>(Callee.getCallee())->setDoesNotThrow();
  return Callee;
}

static StringRef getAllocatorName(const Options &Opts) {
  if (!Opts.hasHeap())
    return "none";
  if (Opts.HeapAllocator == Allocator::Custom)
    return Opts.Freestanding ? "freestanding" : "custom";
  if (Opts.HeapAllocator == Allocator::Pool)
    return "pool";
  return Opts.HeapAllocator == Allocator::Malloc ? "malloc" : "aligned";
}

FunctionCallee declareAllocate(Module &M, const Options &Opts) {
  return declareFunction(M, "allocate_" + getAllocatorName(Opts), "pii");
}

FunctionCallee declareRelease(Module &M, const Options &Opts) {
  return declareFunction(M, "release_" + getAllocatorName(Opts), "vp");
}

FunctionCallee declareAreSpansDisjoint(Module &M) {
  return declareFunction(M, "are_spans_disjoint", "ipipp");
}

FunctionCallee declareMergePeriod(Module &M) {
  return declareFunction(M, "merge_period", "iiiii");
}

FunctionCallee declareCanUseAMX(Module &M) {
  return declareFunction(M, "can_use_amx", "i");
}

FunctionCallee declareGetThreadCount(Module &M) {
  return declareFunction(M, "get_thread_count", "ii");
}

FunctionCallee declareRunParallelLoop(Module &M) {
  return declareFunction(M, "run_parallel_loop", "vppiiiii");
}

FunctionCallee declareRunPipeline(Module &M) {
  return declareFunction(M, "run_pipeline", "vppiii");
}

FunctionCallee declareWaitForStage(Module &M) {
  return declareFunction(M, "wait_for_stage", "vpi");
}

FunctionCallee declarePostProgress(Module &M) {
  return declareFunction(M, "post_progress", "vpi");
}

/// Whether the runtime takes `A` from its caller: the attributes that select
/// instructions, the frame's layout and hardening.
static bool isInherited(Attribute A) {
  if (!A.isStringAttribute())
    return is_contained(
        {Attribute::FnRetThunkExtern, Attribute::NoImplicitFloat,
         Attribute::NoRedZone, Attribute::SafeStack, Attribute::SanitizeThread,
         Attribute::ShadowCallStack, Attribute::SpeculativeLoadHardening,
         Attribute::StackProtect, Attribute::StackProtectReq,
         Attribute::StackProtectStrong, Attribute::UWTable},
        A.getKindAsEnum());
  static constexpr StringLiteral Prefixes[] = {"aarch64-jump-table-hardening",
                                               "backchain",
                                               "branch-",
                                               "frame-pointer",
                                               "guarded-control-stack",
                                               "hw-shadow-stack",
                                               "no-jump-tables",
                                               "no-stack-arg-probe",
                                               "packed-stack",
                                               "probe-stack",
                                               "ptrauth-",
                                               "sign-return-address",
                                               "split-stack",
                                               "stack-probe-size",
                                               "stack-protector-",
                                               "stackrealign",
                                               "target-",
                                               "tune-cpu",
                                               "use-soft-float",
                                               "zero-call-used-regs"};
  return any_of(Prefixes, [&](StringRef Prefix) {
    return A.getKindAsString().starts_with(Prefix);
  });
}

/// The function attributes and the section of one copy of the runtime.
using Variant = std::pair<AttributeSet, StringRef>;

static Variant getVariantFor(const Function &Caller) {
  AttrBuilder Inherited(Caller.getContext());
  for (Attribute A : Caller.getAttributes().getFnAttrs())
    if (isInherited(A))
      Inherited.addAttribute(A);
  // Outlined atomics would link in helpers from libgcc, which may lack BTI.
  if (StringRef Features =
          Caller.getFnAttribute("target-features").getValueAsString();
      Features.contains("+outline-atomics"))
    Inherited.addAttribute("target-features",
                           (Features + ",-outline-atomics").str());
  return {AttributeSet::get(Caller.getContext(), Inherited),
          Caller.getSection()};
}

Function *createSupportFunction(Function &Caller, FunctionType *Signature,
                                const Twine &Name) {
  auto [Attributes, Section] = getVariantFor(Caller);
  Function *Created = Function::Create(Signature, GlobalValue::InternalLinkage,
                                       Name, Caller.getParent());
  Created->addFnAttrs(AttrBuilder(Caller.getContext(), Attributes));
  Created->setDoesNotThrow();
  Created->setSection(Section);
  return Created;
}

/// Resolves the runtime declarations that `M` has to a new, internal copy.
/// Link-once functions would let the linker select another object's copy, with
/// other target features. Only the variables are shared.
static void linkCopy(Module &M, const Variant &Properties) {
  std::unique_ptr<Module> Runtime = loadRuntime(M);
  AttrBuilder Attributes(M.getContext(), Properties.first);
  for (Function &F : *Runtime) {
    if (F.isDeclaration())
      continue;
    F.addFnAttrs(Attributes);
    F.setSection(Properties.second);
    // A call's inlining history would link in functions that nothing calls.
    for (Instruction &I : instructions(F))
      I.dropUnknownNonDebugMetadata();
  }
  for (GlobalVariable &Variable : Runtime->globals()) {
    if (Variable.hasLocalLinkage())
      continue;
    Variable.setLinkage(GlobalValue::LinkOnceODRLinkage);
    Variable.setVisibility(GlobalValue::HiddenVisibility);
    if (M.getTargetTriple().supportsCOMDAT())
      Variable.setComdat(Runtime->getOrInsertComdat(Variable.getName()));
  }
  Linker::linkModules(M, std::move(Runtime), Linker::LinkOnlyNeeded);
  for (Function &F : M)
    if (!F.isDeclaration() && F.getName().starts_with(RuntimePrefix))
      F.setLinkage(GlobalValue::InternalLinkage);
}

/// Adds the destructor that stops the workers and unmaps cached buffers.
static void linkFinalizer(Module &M, AttributeSet Attributes) {
  // Destructors of this priority run after the program's, which may run nests.
  constexpr int Priority = 100;
  std::string Name =
      declareFunction(M, "finalize", "v").getCallee()->getName().str();
  linkCopy(M, {Attributes, ""});
  Function *Finalizer = M.getFunction(Name);
  // It also runs where the program has chosen not to call this object's code.
  const Triple &Target = M.getTargetTriple();
  if (Target.isX86() || Target.isAArch64()) {
    Finalizer->addFnAttr("target-cpu", Target.isX86() ? "x86-64" : "generic");
    Finalizer->addFnAttr("target-features", Target.isX86() ? "" : "+v8a");
  }
  appendToGlobalDtors(M, Finalizer, Priority);
}

void linkRuntime(Module &M) {
  // Unname the declarations, so that each variant can declare its own.
  MapVector<Function *, std::string> Names;
  MapVector<Variant, SmallVector<Use *>> Uses;
  for (Function &F : M) {
    if (!F.isDeclaration() || !F.getName().starts_with(RuntimePrefix))
      continue;
    Names[&F] = F.getName();
    F.setName("");
    for (Use &U : F.uses())
      Uses[getVariantFor(*cast<Instruction>(U.getUser())->getFunction())]
          .push_back(&U);
  }
  for (const auto &[Index, Entry] : enumerate(Uses)) {
    for (Use *U : Entry.second) {
      auto *Declaration = cast<Function>(U->get());
      U->set(M.getOrInsertFunction(Names[Declaration],
                                   Declaration->getFunctionType())
                 .getCallee());
    }
    linkCopy(M, Entry.first);
    // Free the names for the next variant.
    for (Function &F : M)
      if (F.getName().starts_with(RuntimePrefix) && !F.getName().contains('.'))
        F.setName(F.getName().str() + "." + Twine(Index));
  }
  for (Function *Declaration : make_first_range(Names))
    Declaration->eraseFromParent();
  // An input in IR may hold the runtime, with its finalizer, already.
  if (Uses.empty())
    return;
  if (any_of(M.globals(), [](const GlobalVariable &Variable) {
        return Variable.getName().starts_with(
            (RuntimePrefix + "finalizers").str());
      }))
    linkFinalizer(M, Uses.front().first.first);
}

} // namespace tessera
