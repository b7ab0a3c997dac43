#include "polyhedral/generate/Loops.h"
#include "polyhedral/generate/AMX.h"
#include "polyhedral/generate/KernelPipeline.h"
#include "polyhedral/generate/LoopCarriedValues.h"
#include "polyhedral/generate/PredictiveCommoning.h"
#include "polyhedral/generate/Runtime.h"
#include "polyhedral/generate/Widener.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tessera {
namespace {

class LoopEmitter {
public:
  explicit LoopEmitter(CodeGenContext &F) : F(F), B(F.B) {}
  void emit(const Block &Nodes);

  std::vector<Worker> Workers;

private:
  void emit(const For &Loop);
  void emit(const If &Branch);
  void emit(const VectorStatement &Stmt);
  void emitWithVariable(Value *Variable, function_ref<void()> Emit);
  void emitRecurrence(const For &Loop);
  void emitIteration(const For &Loop, Value *Variable);
  void emitCountedLoop(const For &Loop, Value *Low, Value *High);
  /// `Iterate` returns the last iteration that it has executed.
  void emitCountedLoop(const For &Loop, Value *Low, Value *High,
                       function_ref<Value *(Value *)> Iterate);
  Value *emitBranchInterval(const For &Loop, const If &Branch, Value *Variable,
                            Value *High);
  void emitOverlappedTailLoop(const For &Loop, Value *Low, Value *High);
  void emitParallel(const For &Loop, Value *Low, Value *High);
  MDNode *createLoopID(const For &Loop);

  CodeGenContext &F;
  IRBuilder<> &B;
  bool InWorker = false;
  /// In a doacross pipeline, the loop whose iterations synchronize, and the
  /// thread's stage.
  const tessera::Loop *SynchronizedLoop = nullptr;
  Value *Stage = nullptr;
};

} // namespace

/// Whether `Nodes` has no register tile or parallel loop, so that LLVM may
/// vectorize or unroll it.
static bool isScalarCode(const Block &Nodes) {
  return all_of(Nodes, [](const AstNode &C) {
    if (const auto *Branch = std::get_if<If>(&C.Content))
      return isScalarCode(Branch->Then) && isScalarCode(Branch->Else);
    if (const auto *Loop = std::get_if<For>(&C.Content))
      return Loop->Source->Kind != Loop::Parallel && isScalarCode(Loop->Body);
    return std::get<VectorStatement>(C.Content).Axes.empty();
  });
}

bool containsScalarLoop(const Block &Nodes) {
  return any_of(Nodes, [](const AstNode &C) {
    if (const auto *Branch = std::get_if<If>(&C.Content))
      return containsScalarLoop(Branch->Then) ||
             containsScalarLoop(Branch->Else);
    const auto *Loop = std::get_if<For>(&C.Content);
    return Loop && (isScalarCode(Loop->Body) || containsScalarLoop(Loop->Body));
  });
}

/// LLVM vectorizes a loop of fewer than 16 iterations by masking its tail,
/// unless a hint forces it, and the inactive lanes then compute on zeros.
static bool mayRaiseInMaskedTail(const For &Loop) {
  constexpr int64_t MinUnmaskedTripCount = 16;
  const tessera::Loop &L = *Loop.Source;
  bool HasWholeVectors =
      Loop.Bounds.Low.getAsConstant() == 0 &&
      isPowerOf2_64(Loop.Bounds.High.getAsConstant().value_or(-1) + 1);
  return L.Extent && L.Extent < MinUnmaskedTripCount && !HasWholeVectors &&
         !findOptionMDForLoopID(L.Metadata, "llvm.loop.vectorize.enable") &&
         any_of(
             collectStatements(L.Children),
             [](const ConstStatementPath &P) {
               return any_of(P.Stmt->Ops, [](const Operation &Op) {
                 return Op.getFloatExceptions() != FloatExceptions::None;
               });
             });
}

MDNode *LoopEmitter::createLoopID(const For &Loop) {
  LLVMContext &Context = B.getContext();
  SmallVector<Metadata *> Hints{nullptr};
  auto AddHint = [&](StringRef Name, ArrayRef<Metadata *> Values = {}) {
    SmallVector<Metadata *> Hint{MDString::get(Context, Name)};
    append_range(Hint, Values);
    Hints.push_back(MDNode::get(Context, Hint));
  };
  auto GetInt32 = [&](unsigned Value) {
    return ConstantAsMetadata::get(B.getInt32(Value));
  };
  if (Loop.Source->Location)
    Hints.push_back(Loop.Source->Location.get());
  if (!isScalarCode(Loop.Body)) {
    AddHint(ScheduledMarker);
    AddHint("llvm.loop.isvectorized", GetInt32(1));
    AddHint("llvm.loop.unswitch.nontrivial.disable");
    AddHint("llvm.loop.unroll.disable");
  } else if (MDNode *Source = Loop.Source->Metadata) {
    // Clang's loop hints stay with the loop that keeps the induction variable's
    // name.
    for (const MDOperand &Operand : drop_begin(Source->operands()))
      if (auto *Hint = dyn_cast<MDTuple>(Operand);
          Hint && Hint->getNumOperands())
        if (auto *Name = dyn_cast<MDString>(Hint->getOperand(0));
            Name && Name->getString().starts_with("llvm.loop.") &&
            Name->getString() != "llvm.loop.parallel_accesses")
          Hints.push_back(Hint);
  }
  if (isScalarCode(Loop.Body) && mayRaiseInMaskedTail(Loop))
    AddHint("llvm.loop.isvectorized", GetInt32(1));
  MDNode *Id = MDNode::getDistinct(Context, Hints);
  Id->replaceOperandWith(0, Id);
  return Id;
}

void LoopEmitter::emitWithVariable(Value *Variable, function_ref<void()> Emit) {
  F.InductionVariables.push_back(Variable);
  Emit();
  F.InductionVariables.pop_back();
}

void LoopEmitter::emitIteration(const For &Loop, Value *Variable) {
  Module &M = *F.R.getFunction().getParent();
  if (Loop.Source == SynchronizedLoop)
    B.CreateCall(declareWaitForStage(M), {Stage, Variable});
  emitWithVariable(Variable, [&] { emit(Loop.Body); });
  if (Loop.Source == SynchronizedLoop)
    B.CreateCall(declarePostProgress(M), {Stage, Variable});
}

/// Emits a separate loop for the consecutive iterations that take
/// `Branch.Then`, or else one iteration of `Branch.Else`. Returns the last
/// iteration executed.
Value *LoopEmitter::emitBranchInterval(const For &Loop, const If &Branch,
                                       Value *Variable, Value *High) {
  F.InductionVariables.push_back(Variable);
  Value *Condition = F.evaluate(Branch.Condition);
  Value *LastTrue = B.CreateBinaryIntrinsic(
      Intrinsic::smin, F.evaluate(*Branch.LastTrueIteration), High);
  F.InductionVariables.pop_back();
  F.emitIfElse(
      Condition,
      [&] {
        emitCountedLoop({Loop.Source, {}, Branch.Then}, Variable, LastTrue);
      },
      [&] { emitIteration({Loop.Source, {}, Branch.Else}, Variable); });
  return B.CreateSelect(Condition, LastTrue, Variable);
}

void LoopEmitter::emitCountedLoop(const For &Loop, Value *Low, Value *High) {
  const If *Branch = Loop.Body.size() == 1
                         ? std::get_if<If>(&Loop.Body.front().Content)
                         : nullptr;
  emitCountedLoop(Loop, Low, High, [&](Value *Variable) {
    if (Branch && Branch->LastTrueIteration)
      return emitBranchInterval(Loop, *Branch, Variable, High);
    emitIteration(Loop, Variable);
    return Variable;
  });
}

void LoopEmitter::emitCountedLoop(const For &Loop, Value *Low, Value *High,
                                  function_ref<Value *(Value *)> Iterate) {
  F.emitGuarded(B.CreateICmpSLE(Low, High), [&] {
    BasicBlock *Before = B.GetInsertBlock();
    BasicBlock *Header = F.createBlock("for." + Loop.Source->Name);
    B.CreateBr(Header);
    B.SetInsertPoint(Header);
    PHINode *Variable = B.CreatePHI(B.getInt64Ty(), 2, Loop.Source->Name);
    Variable->addIncoming(Low, Before);
    Value *Last = Iterate(Variable);
    Variable->addIncoming(B.CreateNSWAdd(Last, F.getInt(1)),
                          B.GetInsertBlock());
    BasicBlock *After = F.createBlock("end." + Loop.Source->Name);
    B.CreateCondBr(B.CreateICmpSLT(Last, High), Header, After)
        ->setMetadata(LLVMContext::MD_loop, createLoopID(Loop));
    B.SetInsertPoint(After);
    return nullptr;
  });
}

/// A masked store stalls the loads that overlap its inactive lanes, and a store
/// across two cache lines costs double. So a row has an unmasked vector at each
/// end, and aligned vectors between them. The end vectors are computed before
/// any store, so they agree with the vectors that they overlap.
void LoopEmitter::emitOverlappedTailLoop(const For &Loop, Value *Low,
                                         Value *High) {
  const tessera::Loop *Lanes = Loop.Source;
  while (Lanes->Kind != tessera::Loop::Vector)
    Lanes = Lanes->Children.front().getLoop();
  Value *LastLaneOffset = F.getInt(Lanes->Extent - 1);
  auto EmitVectorLoop = [&](Value *First, Value *Last,
                            function_ref<void()> Emit) {
    emitCountedLoop(Loop, First, Last, [&](Value *Start) {
      emitWithVariable(Start, Emit);
      return B.CreateNSWAdd(Start, LastLaneOffset);
    });
  };
  const If *CompleteTile = Loop.Body.size() == 1
                               ? std::get_if<If>(&Loop.Body.front().Content)
                               : nullptr;
  const VectorStatement *Stmt =
      CompleteTile && CompleteTile->Label && CompleteTile->Then.size() == 1
          ? std::get_if<VectorStatement>(&CompleteTile->Then.front().Content)
          : nullptr;
  if (!Stmt)
    return EmitVectorLoop(Low, High, [&] { emit(Loop.Body); });
  Value *IsComplete = nullptr;
  emitWithVariable(Low,
                   [&] { IsComplete = F.evaluate(CompleteTile->Condition); });
  F.emitIfElse(
      B.CreateAnd(IsComplete, B.CreateICmpSLE(Low, High)),
      [&] {
        Value *LastStart = B.CreateNSWSub(High, LastLaneOffset);
        Widener Head(F, *Stmt);
        Widener Tail(F, *Stmt);
        Value *Aligned = nullptr;
        emitWithVariable(Low, [&] {
          Head.emitStoreOperands();
          Value *IsLong = B.CreateICmpSGT(
              B.CreateNSWSub(High, Low),
              F.getInt(tuning::MinVectorsToAlign * Lanes->Extent));
          Aligned = B.CreateNSWAdd(
              Low, B.CreateSelect(IsLong, Head.emitAlignmentPeelCount(),
                                  F.getInt(Lanes->Extent)));
        });
        emitWithVariable(LastStart, [&] { Tail.emitStoreOperands(); });
        F.emitGuarded(B.CreateICmpSLT(Aligned, LastStart), [&] {
          std::optional<PredictiveCommoning> Commoning;
          emitWithVariable(Aligned, [&] { Commoning.emplace(F, *Stmt); });
          EmitVectorLoop(Aligned, B.CreateNSWSub(LastStart, F.getInt(1)), [&] {
            Widener Body(F, *Stmt);
            Commoning->forwardLoads(Body);
            Body.emit();
          });
          return nullptr;
        });
        emitWithVariable(Low, [&] { Head.emit(); });
        emitWithVariable(LastStart, [&] { Tail.emit(); });
      },
      [&] { EmitVectorLoop(Low, High, [&] { emit(CompleteTile->Else); }); });
}

void LoopEmitter::emitParallel(const For &Loop, Value *Low, Value *High) {
  // Each input is a distinct instruction, so that outlining keeps it as a
  // parameter.
  Worker W{{},
           {B.Insert(new FreezeInst(Low)), B.Insert(new FreezeInst(High)),
            B.Insert(new FreezeInst(F.getInt(0))),
            B.Insert(new FreezeInst(ConstantPointerNull::get(B.getPtrTy())))},
           Loop.Source->Schedule};
  Value *Context = B.Insert(new FreezeInst(F.getInt(0)));
  size_t FirstBlock = F.Blocks.size();
  SaveAndRestore Entry(F.Entry, F.createBlock("worker"));
  SaveAndRestore Arrays(F.Arrays);
  SaveAndRestore Nested(InWorker, true);
  SaveAndRestore Inner(SynchronizedLoop,
                       W.Schedule == ParallelSchedule::DoAcross
                           ? Loop.Source->Children.front().getLoop()
                           : nullptr);
  Stage = W.Inputs[3];
  B.CreateBr(F.Entry);
  B.SetInsertPoint(F.Entry);
  // The order of first uses is the order of the worker's parameters.
  for (Value *Input : concat<Value *>(W.Inputs, MutableArrayRef(Context)))
    B.CreateFreeze(Input);

  for (auto [A, S] : zip(F.N.Arrays, F.Arrays)) {
    S.Registers.clear();
    if (A.PerThread && S.StackSlot) {
      AllocaInst *PrivateSlot = F.createAlloca(S.StackSlot->getAllocatedType());
      PrivateSlot->setAlignment(S.StackSlot->getAlign());
      // As in `allocateBuffers`, no stale signalling NaN may remain.
      B.CreateMemSet(PrivateSlot, B.getInt8(0),
                     PrivateSlot->getAllocatedType()->getArrayNumElements(),
                     MaybeAlign());
      S.Origin = B.CreatePtrAdd(PrivateSlot, S.StackSlotOffset);
    } else if (S.ThreadStride) {
      S.Origin =
          B.CreatePtrAdd(S.Origin, B.CreateMul(W.Inputs[2], S.ThreadStride));
    }
  }
  emitCountedLoop(Loop, W.Inputs[0], W.Inputs[1]);
  append_range(W.Blocks, drop_begin(F.Blocks, FirstBlock));
  Workers.push_back(std::move(W));
  BasicBlock *After = F.createBlock("joined");
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

void LoopEmitter::emitRecurrence(const For &Loop) {
  Value *Low = F.evaluate(Loop.Bounds.Low);
  Value *High = F.evaluate(Loop.Bounds.High);
  F.emitGuarded(B.CreateICmpSLE(Low, High), [&] {
    std::optional<LoopCarriedValues> Carried;
    emitWithVariable(Low, [&] { Carried.emplace(F, Loop.Body); });
    emitCountedLoop(Loop, Low, High, [&](Value *Variable) {
      emitWithVariable(Variable, [&] { Carried->emitTile(); });
      return Variable;
    });
    return nullptr;
  });
}

void LoopEmitter::emit(const VectorStatement &Stmt) {
  if (Stmt.hasAxis(Loop::MatrixReduction) || Stmt.hasAxis(Loop::WavefrontStep))
    throwRejection("a statement of its AMX or wavefront tile needs a guard");
  Widener(F, Stmt).emit();
}

void LoopEmitter::emit(const For &Loop) {
  if (all_of(Loop.Body,
             [](const AstNode &C) {
               const auto *Stmt = std::get_if<VectorStatement>(&C.Content);
               return Stmt && Stmt->hasAxis(Loop::WavefrontStep);
             }) &&
      !Loop.Body.empty())
    return emitRecurrence(Loop);
  const VectorStatement *Stmt =
      Loop.Body.size() == 1
          ? std::get_if<VectorStatement>(&Loop.Body.front().Content)
          : nullptr;
  if (Stmt && Stmt->hasAxis(Loop::MatrixReduction))
    return emitAMXProduct(F, *Stmt, [&](function_ref<void()> Step) {
      emitCountedLoop(Loop, F.evaluate(Loop.Bounds.Low),
                      F.evaluate(Loop.Bounds.High), [&](Value *Variable) {
                        emitWithVariable(Variable, Step);
                        return Variable;
                      });
    });
  std::optional<int64_t> First = Loop.Bounds.Low.getAsConstant();
  std::optional<int64_t> Last = Loop.Bounds.High.getAsConstant();
  if (First && Last && (First == Last || Loop.Source->Kind == Loop::Unrolled)) {
    for (int64_t Value = *First; Value <= *Last; ++Value)
      emitIteration(Loop, F.getInt(Value));
    return;
  }
  Value *Low = F.evaluate(Loop.Bounds.Low);
  Value *High = F.evaluate(Loop.Bounds.High);
  if (Loop.Bounds.Low == Loop.Bounds.High)
    emitIteration(Loop, Low);
  else if (Loop.Source->HasOverlappedTail)
    emitOverlappedTailLoop(Loop, Low, High);
  else if (Loop.Source->Kind == Loop::Parallel && !InWorker)
    emitParallel(Loop, Low, High);
  else
    emitCountedLoop(Loop, Low, High);
}

void LoopEmitter::emit(const If &Branch) {
  auto EmitSide = [&](const Block &Nodes) {
    for (const AstNode &C : Nodes)
      if (const auto *Stmt = std::get_if<VectorStatement>(&C.Content))
        F.preventSpeculation(Stmt->Source->Ops);
    emit(Nodes);
  };
  F.emitIfElse(
      F.evaluate(Branch.Condition),
      [&] {
        SaveAndRestore Known(F.KnownConditions);
        append_range(F.KnownConditions,
                     make_pointer_range(Branch.Condition.getConjuncts()));
        EmitSide(Branch.Then);
      },
      [&] { EmitSide(Branch.Else); });
}

void LoopEmitter::emit(const Block &Nodes) {
  for (const AstNode &C : Nodes)
    std::visit([&](const auto &Content) { emit(Content); }, C.Content);
}

std::vector<Worker> emitLoops(CodeGenContext &F, const Block &Nodes) {
  LoopEmitter Emitter(F);
  Emitter.emit(Nodes);
  return std::move(Emitter.Workers);
}

} // namespace tessera
