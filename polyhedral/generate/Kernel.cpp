#include "polyhedral/generate/Kernel.h"
#include "polyhedral/generate/Arrays.h"
#include "polyhedral/generate/Checks.h"
#include "polyhedral/generate/Guards.h"
#include "polyhedral/generate/KernelPipeline.h"
#include "polyhedral/generate/Loops.h"
#include "polyhedral/generate/NarrowVectors.h"
#include "polyhedral/generate/Processor.h"
#include "polyhedral/generate/Runtime.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

namespace tessera {
namespace {

/// Builds one kernel's blocks inside the function that contains the nest.
class KernelBuilder {
public:
  KernelBuilder(const Region &R, const Program &Lowered, const Options &Opts)
      : F(R, Lowered, Opts) {}
  KernelBuilder(const KernelBuilder &) = delete;
  KernelBuilder &operator=(const KernelBuilder &) = delete;
  ~KernelBuilder();

  void emit();
  /// Outlines the kernel and its workers into `Functions`. The kernel's blocks
  /// must be reachable.
  void outline(std::vector<Function *> &Functions);

  CodeGenContext F;
  BasicBlock *Start = nullptr;
  /// Exit blocks that end in `unreachable`, for the caller to link.
  BasicBlock *Done = nullptr;
  BasicBlock *FallbackExit = nullptr;
  /// The kernel's result for each live-out value of the nest.
  MapVector<Value *, Value *> LiveOuts;

private:
  void emitKernel();
  void verify();
  Function *extract(ArrayRef<BasicBlock *> Blocks, StringRef Suffix,
                    ArrayRef<Value *> ScalarInputs);

  SmallVector<AllocaInst *> Slots;
  std::vector<BasicBlock *> KernelBlocks;
  std::vector<Worker> Workers;
  bool IsCommitted = false;
};

} // namespace

KernelBuilder::~KernelBuilder() {
  if (IsCommitted)
    return;
  for (BasicBlock *Block : F.Blocks)
    Block->dropAllReferences();
  for (BasicBlock *Block : F.Blocks)
    Block->eraseFromParent();
  for (AllocaInst *Slot : Slots)
    Slot->eraseFromParent();
}

static bool hasParallelLoop(const Nest &N) {
  return any_of(collectStatements(N.Root), [](const ConstStatementPath &P) {
    return any_of(P.Loops,
                  [](const Loop *L) { return L->Kind == Loop::Parallel; });
  });
}

void KernelBuilder::emitKernel() {
  IRBuilder<> &B = F.B;
  Module &M = *F.R.getFunction().getParent();
  emitFloatTrapGuard(F);
  for (const Body *Tree : {&F.N.Root, &F.N.CheckInspector})
    for (const ConstStatementPath &P : collectStatements(*Tree))
      for (const Operation &Op : P.Stmt->Ops)
        if (Op.Kind == Operation::Invariant)
          F.getInvariant(Op.Source);
  if (hasParallelLoop(F.N))
    F.ThreadCount = B.CreateBinaryIntrinsic(
        Intrinsic::smax, F.getInt(1),
        F.emitGuarded(emitMinIterationChecks(F, F.Lowered.ParallelChecks), [&] {
          return B.CreateCall(declareGetThreadCount(M),
                              F.getInt(F.Opts.ThreadCount));
        }));
  if (F.Lowered.NeedsThreads)
    F.emitCheck(B.CreateICmpSGT(F.ThreadCount, F.getInt(1)));
  emitArrayAddresses(F);
  emitMemoryChecks(F);
  Value *Heap = allocateBuffers(F);
  Workers = emitLoops(F, F.Lowered.Loops);
  if (Heap)
    F.emitGuarded(B.CreateIsNotNull(Heap), [&] {
      return B.CreateCall(declareRelease(M, F.Opts), Heap);
    });
}

void KernelBuilder::emit() {
  IRBuilder<> &B = F.B;
  Start = F.createBlock("tessera.test");
  F.Fallback = FallbackExit = F.createBlock("tessera.declined");
  Done = F.createBlock("tessera.done");
  B.SetInsertPoint(Start);
  F.Entry = &F.R.getFunction().getEntryBlock();
  emitInlineCostGate(F);
  emitSizeChecks(F);
  emitInliningGuards(F, Slots.emplace_back(F.createAlloca(B.getInt32Ty())));
  emitProcessorChecks(F);

  for (auto [A, S] : zip(F.N.Arrays, F.Arrays))
    if (A.Kind == Array::LiveOut) {
      S.Origin = Slots.emplace_back(F.createAlloca(A.ElementType));
      LiveOuts[A.Base] = IRBuilder<>(Done).CreateLoad(A.ElementType, S.Origin);
    }

  size_t First = F.Blocks.size();
  F.Entry = F.createBlock("kernel");
  B.CreateBr(F.Entry);
  B.SetInsertPoint(F.Entry);
  emitKernel();
  B.CreateBr(Done);
  append_range(KernelBlocks, drop_begin(F.Blocks, First));
  for (BasicBlock *End : {Done, FallbackExit})
    new UnreachableInst(B.getContext(), End);
  verify();
}

/// Links the blocks into the CFG temporarily, as the verifier checks only
/// reachable code.
void KernelBuilder::verify() {
  BasicBlock *Entry = F.R.getEntry();
  BasicBlock *Header = Entry->getSingleSuccessor();
  Entry->getTerminator()->eraseFromParent();
  Instruction *Link = BranchInst::Create(Start, Header, F.B.getTrue(), Entry);
  std::string Message;
  raw_string_ostream Out(Message);
  bool IsBroken = verifyFunction(*Entry->getParent(), &Out);
  Link->eraseFromParent();
  BranchInst::Create(Header, Entry);
  if (IsBroken)
    throwRejection(makeInternalError(StringRef(Message).split('\n').first));
}

/// Keeps a kernel for a newer processor from fusing the multiply-adds that its
/// caller cannot, those of its callees included.
static void preventFusion(Function &Kernel) {
  for (Instruction &I : make_early_inc_range(instructions(Kernel))) {
    auto *Call = dyn_cast<CallInst>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (Callee && !Callee->isDeclaration()) {
      Call->setIsNoInline();
    } else if (Callee && Callee->getIntrinsicID() == Intrinsic::fmuladd) {
      IRBuilder<> B(Call);
      Value *Product = B.CreateFMul(I.getOperand(0), I.getOperand(1));
      I.replaceAllUsesWith(B.CreateFAdd(Product, I.getOperand(2)));
      I.eraseFromParent();
    }
  }
}

Function *KernelBuilder::extract(ArrayRef<BasicBlock *> Blocks,
                                 StringRef Suffix,
                                 ArrayRef<Value *> ScalarInputs) {
  CodeExtractor Extractor(Blocks, nullptr, !ScalarInputs.empty(), nullptr,
                          nullptr, nullptr, false, /*AllowAlloca=*/true,
                          ScalarInputs.empty() ? nullptr : F.Entry,
                          Suffix.str());
  for (Value *Input : ScalarInputs)
    Extractor.excludeArgFromAggregate(Input);
  Function *Outlined = Extractor.extractCodeRegion(
      CodeExtractorAnalysisCache(F.R.getFunction()));
  // Allocas are static only in the entry block.
  MergeBlockIntoPredecessor(Blocks.front());
  for (Attribute::AttrKind Kind :
       {Attribute::AlwaysInline, Attribute::InlineHint, Attribute::NoRecurse})
    Outlined->removeFnAttr(Kind);
  Outlined->addFnAttr(Attribute::NoInline);
  Outlined->addFnAttr(KernelAttribute);
  if (!containsScalarLoop(F.Lowered.Loops) &&
      F.Lowered.IndirectReadInspectors.empty() &&
      F.Lowered.PredicateInspectors.empty() && F.Lowered.CheckInspector.empty())
    Outlined->addFnAttr(ScheduledMarker);
  Outlined->setSection(F.R.getFunction().getSection());
  if (!F.Target.HasFma && !F.Target.AddedFeatures.empty())
    preventFusion(*Outlined);
  Outlined->addFnAttr("min-legal-vector-width", utostr(F.Target.VectorBits));
  if (!F.Target.AddedFeatures.empty())
    Outlined->addFnAttr(
        "target-features",
        Outlined->getFnAttribute("target-features").getValueAsString().str() +
            ",+" + join(F.Target.AddedFeatures, ",+"));
  return Outlined;
}

void KernelBuilder::outline(std::vector<Function *> &Functions) {
  IsCommitted = true;
  for (const Worker &W : Workers) {
    erase_if(KernelBlocks,
             [&](BasicBlock *Block) { return is_contained(W.Blocks, Block); });
    Function *WorkerFunction = extract(W.Blocks, "tessera.worker", W.Inputs);
    auto *Call = cast<CallInst>(WorkerFunction->user_back());
    SmallVector<Value *> Arguments{WorkerFunction,
                                   Call->getArgOperand(W.Inputs.size()),
                                   W.Inputs[0], W.Inputs[1], F.ThreadCount};
    Module &M = *WorkerFunction->getParent();
    if (W.Schedule == ParallelSchedule::DoAcross) {
      IRBuilder<>(Call).CreateCall(declareRunPipeline(M), Arguments);
    } else {
      Arguments.append(
          {F.getInt(static_cast<int64_t>(F.Opts.Schedule)),
           F.getInt(F.Opts.ChunkSize
                        ? F.Opts.ChunkSize
                        : W.Schedule == ParallelSchedule::Cyclic)});
      IRBuilder<>(Call).CreateCall(declareRunParallelLoop(M), Arguments);
    }
    KernelBlocks.push_back(Call->getParent());
    Call->eraseFromParent();
    Functions.push_back(WorkerFunction);
  }
  Functions.push_back(extract(KernelBlocks, "tessera", {}));
}

/// The original loops start and end the lifetimes of local arrays. Adds
/// equivalent markers to the path through `Kernel`, and keeps the arrays that
/// it uses live during the call.
static void markLifetimes(const Region &R, Function &Kernel, BasicBlock &Done) {
  struct Markers {
    bool Starts = false;
    bool Ends = false;
  };
  MapVector<Value *, Markers> Locals;
  for (BasicBlock *Block : R.blocks())
    for (Instruction &I : *Block)
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(&I)) {
        Markers &Found = Locals[Marker->getArgOperand(0)];
        (Marker->getIntrinsicID() == Intrinsic::lifetime_start ? Found.Starts
                                                               : Found.Ends) =
            true;
      }
  auto *Call = cast<CallInst>(Kernel.user_back());
  SmallVector<const Value *> Used;
  for (const Argument &Parameter : Kernel.args())
    if (Parameter.getType()->isPointerTy() && !Parameter.use_empty())
      getUnderlyingObjects(Call->getArgOperand(Parameter.getArgNo()), Used,
                           /*LI=*/nullptr, /*MaxLookup=*/0);
  for (auto [Local, Found] : Locals) {
    if (Found.Starts && Found.Ends && !is_contained(Used, Local))
      continue;
    if (Found.Starts)
      IRBuilder<>(Call).CreateLifetimeStart(Local);
    // If `Local` was live on entry, the original loops need it when the kernel
    // falls back.
    if (Found.Ends)
      IRBuilder<>(Found.Starts ? Call->getNextNode() : Done.getTerminator())
          .CreateLifetimeEnd(Local);
  }
}

/// Each point of a tile computes its own addresses and masks. Eliminating the
/// common subexpressions now is far cheaper than in later passes.
static void runEarlyCSE(ArrayRef<Function *> Kernels) {
  FunctionAnalysisManager Analyses;
  PassBuilder().registerFunctionAnalyses(Analyses);
  for (Function *Kernel : Kernels)
    EarlyCSEPass().run(*Kernel, Analyses);
}

std::vector<Function *> generate(const Region &R,
                                 ArrayRef<const Program *> Kernels,
                                 const Options &Opts) {
  std::list<KernelBuilder> Builders;
  for (const Program *Lowered : Kernels)
    Builders.emplace_back(R, *Lowered, Opts).emit();

  BasicBlock *Header = R.getLoops().front()->getHeader();
  BasicBlock *Entry = R.getEntry();
  BasicBlock *Exit = R.getExit();
  BasicBlock *Merge = SplitBlock(Exit, Exit->begin());
  MapVector<Value *, PHINode *> Merged;
  for (Value *Result : make_first_range(Builders.front().LiveOuts)) {
    PHINode *Phi = PHINode::Create(Result->getType(), 2, "", Merge->begin());
    Result->replaceUsesWithIf(Phi,
                              [&](Use &U) { return !R.contains(U.getUser()); });
    Phi->addIncoming(Result, Exit);
    Merged[Result] = Phi;
  }

  auto Link = [](BasicBlock *From, BasicBlock *To) {
    ReplaceInstWithInst(From->getTerminator(), BranchInst::Create(To));
  };
  BasicBlock *Previous = Entry;
  for (KernelBuilder &Builder : Builders) {
    Link(Previous, Builder.Start);
    Link(Builder.Done, Merge);
    for (auto [Result, Computed] : Builder.LiveOuts)
      Merged[Result]->addIncoming(Computed, Builder.Done);
    Previous = Builder.FallbackExit;
  }
  Link(Previous, Header);
  Header->replacePhiUsesWith(Entry, Previous);

  std::vector<Function *> Functions;
  for (KernelBuilder &Builder : Builders) {
    size_t FirstNew = Functions.size();
    Builder.outline(Functions);
    runEarlyCSE(ArrayRef(Functions).drop_front(FirstNew));
    markLifetimes(R, *Functions.back(), *Builder.Done);
  }
  return Functions;
}

} // namespace tessera
