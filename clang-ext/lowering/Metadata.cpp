#include "clang-ext/lowering/Metadata.h"
#include "clang-ext/nests/MarkerCalls.h"
#include "polyhedral/directives/Directive.h"
#include "polyhedral/directives/Format.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tessera {

constexpr StringLiteral AlignProperty = "llvm.loop.align";

namespace {
/// A call in the format of nests/MarkerCalls.h.
struct MarkerCall {
  CallInst *Call;

  uint64_t getNumber(unsigned Index) const {
    return cast<ConstantInt>(Call->getArgOperand(Index))->getZExtValue();
  }
  StringRef getString(unsigned Index) const {
    StringRef Text;
    getConstantStringInfo(Call->getArgOperand(Index), Text);
    return Text;
  }
  uint64_t getTag() const { return getNumber(0); }
  StringRef getKey() const { return getString(1); }
};

/// A directive's fields in order, each a key and its values.
using Fields = SmallMapVector<StringRef, SmallVector<Metadata *>, 8>;
} // namespace

static void appendValues(MarkerCall Marker,
                         SmallVectorImpl<Metadata *> &Values) {
  for (unsigned Index = marker::FirstValue; Index < Marker.Call->arg_size();
       ++Index) {
    if (auto *Number = dyn_cast<ConstantInt>(Marker.Call->getArgOperand(Index)))
      Values.push_back(ConstantAsMetadata::get(Number));
    else
      Values.push_back(
          MDString::get(Marker.Call->getContext(), Marker.getString(Index)));
  }
}

static MDNode *createTuple(LLVMContext &Context, StringRef Key,
                           ArrayRef<Metadata *> Values) {
  SmallVector<Metadata *> Operands{MDString::get(Context, Key)};
  append_range(Operands, Values);
  return MDNode::get(Context, Operands);
}

/// Builds the loop property that `Head` and `FieldCalls` describe.
static MDNode *buildProperty(MarkerCall Head, ArrayRef<MarkerCall> FieldCalls) {
  LLVMContext &Context = Head.Call->getContext();
  SmallVector<Metadata *> Operands;
  appendValues(Head, Operands);
  Fields FieldValues;
  for (MarkerCall Marker : FieldCalls) {
    MDNode *Location = Marker.Call->getDebugLoc().getAsMDNode();
    if (Marker.getKey() == marker::Object ||
        (Marker.getKey() == field::Location && !Location))
      continue;
    SmallVector<Metadata *> &Values = FieldValues[Marker.getKey()];
    if (Marker.getKey() == field::Location || Marker.getKey() == field::SplitAt)
      Values.push_back(Location);
    else
      appendValues(Marker, Values);
  }
  for (const auto &[Key, Values] : FieldValues)
    Operands.push_back(createTuple(Context, Key, Values));
  return createTuple(Context, Head.getKey(), Operands);
}

static SmallVector<Metadata *> buildProperties(ArrayRef<MarkerCall> Calls) {
  SmallVector<Metadata *> Properties;
  while (!Calls.empty()) {
    ArrayRef<MarkerCall> FieldCalls =
        Calls.drop_front().take_until([](MarkerCall Marker) {
          return Marker.getKey().starts_with(property::Prefix);
        });
    Properties.push_back(buildProperty(Calls.front(), FieldCalls));
    Calls = Calls.drop_front(1 + FieldCalls.size());
  }
  return Properties;
}

/// Moves `V` and its operands out of `L`. The marker calls of an OpenMP loop
/// are emitted in its body.
static void hoistOutOfLoop(Value *V, const Loop &L) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I) || isa<PHINode>(I) || !L.getLoopPredecessor())
    return;
  for (Value *Operand : I->operands())
    hoistOutOfLoop(Operand, L);
  I->moveBefore(L.getLoopPredecessor()->getTerminator()->getIterator());
}

/// Whether `Address` is a local pointer that is promotable to a register once
/// the marker calls are erased.
static bool isPointerInRegister(const Value *Address) {
  const auto *Variable = dyn_cast<AllocaInst>(Address);
  return Variable && Variable->getAllocatedType()->isPointerTy() &&
         !Variable->isArrayAllocation() &&
         all_of(Variable->uses(), [](const Use &U) {
           const auto *User = cast<Instruction>(U.getUser());
           if (const auto *Call = dyn_cast<CallInst>(User))
             return Call->isLifetimeStartOrEnd() ||
                    Call->getCalledOperand()->getName() == marker::Function;
           return !User->isVolatile() &&
                  getLoadStorePointerOperand(User) == U.get() &&
                  (isa<LoadInst>(User) || U.getOperandNo() == 1);
         });
}

static void lowerArrayMarker(MarkerCall Marker, const Loop &L) {
  hoistOutOfLoop(Marker.Call, L);
  ArrayMarker Array{Marker.getString(marker::FirstValue).str(),
                    Marker.Call->getArgOperand(marker::FirstValue + 1),
                    Marker.getNumber(marker::FirstValue + 2)};
  if (Array.ObjectSize != 0 && isPointerInRegister(Array.Address)) {
    Array.Address =
        IRBuilder<>(Marker.Call)
            .CreateLoad(cast<AllocaInst>(Array.Address)->getAllocatedType(),
                        Array.Address);
    Array.ObjectSize = 0;
  }
  writeArrayMarker(Array, *Marker.Call);
}

static bool isAlignProperty(const Metadata *Property) {
  return getTupleKey(Property) == AlignProperty;
}

/// Returns 0 if `LoopID` has no tag.
static uint64_t getLoopTag(MDNode *LoopID) {
  const MDNode *Align = findOptionMDForLoopID(LoopID, AlignProperty);
  if (!Align)
    return 0;
  uint64_t Value =
      mdconst::extract<ConstantInt>(Align->getOperand(1))->getZExtValue();
  return marker::isTag(Value) ? Value : 0;
}

static MDNode *replaceTag(MDNode *LoopID, ArrayRef<MarkerCall> Calls) {
  SmallVector<Metadata *> Properties = buildProperties(Calls);
  LLVMContext &Context = LoopID->getContext();
  if (unsigned Alignment = marker::decodeAlignment(getLoopTag(LoopID)))
    Properties.push_back(
        createTuple(Context, AlignProperty,
                    ConstantAsMetadata::get(ConstantInt::get(
                        Type::getInt32Ty(Context), Alignment))));
  return editLoopID(LoopID, isAlignProperty, Properties);
}

static void warnMissingLoop(ArrayRef<MarkerCall> Calls, StringRef Reason) {
  for (MarkerCall Marker : Calls) {
    if (Marker.getKey() != property::Directive)
      continue;
    DiagnosticInfoOptimizationFailure Warning("tessera", "NoLoop",
                                              Marker.Call->getDebugLoc(),
                                              Marker.Call->getParent());
    Warning << "'" << Marker.getString(marker::FirstValue)
            << "' was not applied: " << Reason;
    Marker.Call->getContext().diagnose(Warning);
  }
}

/// Latches with the same loop ID belong to one copy of a loop. Clang emits a
/// statement twice when it versions it, and each copy has its marker calls.
static void lowerFunction(Function &F, ArrayRef<MarkerCall> Calls) {
  MapVector<MDNode *, SmallVector<Instruction *>> Latches;
  for (BasicBlock &Block : F)
    if (MDNode *ID = getLoopID(Block); getLoopTag(ID))
      Latches[ID].push_back(Block.getTerminator());
  if (Latches.empty() && Calls.empty())
    return;

  // For each tag, the marker calls of each copy, in the order of emission.
  MapVector<uint64_t, SmallVector<SmallVector<MarkerCall>, 1>> Copies;
  for (MarkerCall Marker : Calls) {
    if (Marker.getKey() == marker::Start)
      Copies[Marker.getTag()].emplace_back();
    else
      Copies[Marker.getTag()].back().push_back(Marker);
  }

  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  // The tags of the loops that repeat, but that are not natural loops.
  SmallDenseSet<uint64_t> EnteredByJump;
  for (auto &[ID, Branches] : Latches) {
    auto IsLatch = [&](const Instruction *Branch) {
      const Loop *L = Loops.getLoopFor(Branch->getParent());
      return L && L->isLoopLatch(Branch->getParent());
    };
    auto &Pending = Copies[getLoopTag(ID)];
    SmallVector<MarkerCall> LoopCalls;
    if (auto *Latch = find_if(Branches, IsLatch);
        Latch != Branches.end() && !Pending.empty()) {
      LoopCalls = std::move(Pending.front());
      Pending.erase(Pending.begin());
      for (MarkerCall Marker : LoopCalls)
        if (Marker.getKey() == marker::Object)
          lowerArrayMarker(Marker, *Loops.getLoopFor((*Latch)->getParent()));
    } else if (any_of(Branches, [&](const Instruction *Branch) {
                 return Dominators.isReachableFromEntry(Branch->getParent());
               })) {
      EnteredByJump.insert(getLoopTag(ID));
    }
    MDNode *Lowered = replaceTag(ID, LoopCalls);
    for (Instruction *Branch : Branches)
      Branch->setMetadata(LLVMContext::MD_loop, Lowered);
  }
  for (const auto &[Tag, Pending] : Copies)
    if (!Pending.empty())
      warnMissingLoop(Pending.front(), EnteredByJump.contains(Tag)
                                           ? "the loop is entered by a jump"
                                           : "the loop never repeats");
}

static void eraseMarkerCalls(Function &MarkerFunction) {
  SmallVector<WeakTrackingVH> Addresses;
  SmallSetVector<GlobalVariable *, 16> Strings;
  for (User *U : make_early_inc_range(MarkerFunction.users())) {
    auto *Call = cast<CallInst>(U);
    for (Value *Argument : Call->args()) {
      auto *String = dyn_cast<GlobalVariable>(Argument);
      if (String && String->hasPrivateLinkage())
        Strings.insert(String);
      else
        Addresses.emplace_back(Argument);
    }
    Call->eraseFromParent();
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Addresses);
  for (GlobalVariable *String : Strings)
    if (String->use_empty())
      String->eraseFromParent();
  MarkerFunction.eraseFromParent();
}

bool lowerMarkerCalls(Module &M, bool EnableDirectives) {
  Function *MarkerFunction = M.getFunction(marker::Function);
  bool HasDirectives = false;
  for (Function &F : M) {
    SmallVector<MarkerCall> Calls;
    if (MarkerFunction && EnableDirectives)
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallInst>(&I);
            Call && Call->getCalledOperand() == MarkerFunction)
          Calls.push_back({Call});
    lowerFunction(F, Calls);
    HasDirectives |= !Calls.empty();
  }
  if (MarkerFunction)
    eraseMarkerCalls(*MarkerFunction);
  return HasDirectives;
}

} // namespace tessera
