#include "polyhedral/model/PredicatedBody.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/model/FirstIteration.h"
#include "polyhedral/model/IfConverter.h"
#include "polyhedral/model/LoopBounds.h"
#include "polyhedral/support/Calls.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tessera {

/// Each condition may double the disjuncts of a domain. Beyond this limit,
/// further conditions become predicates, like data-dependent ones.
static constexpr unsigned MaxDisjuncts = 4;

Access createScalarAccess(const Nest &N, ArrayId Scalar, unsigned Dims,
                          const isl::space &Space) {
  Access Element{.Array = Scalar, .Text = N.Arrays[Scalar].Name};
  append_range(Element.Subscripts, makeVariables(Space, Dims));
  return Element;
}

OpId IfConverter::addOperation(Operation Op) {
  T.Ops.push_back(std::move(Op));
  T.Contexts.push_back({Current.Domain, Loops});
  return T.Ops.size() - 1;
}

OpId IfConverter::addGuarded(Operation Op) {
  if (Op.needsGuard()) {
    Op.Domain = Current.Domain;
    Op.Predicate = Current.Predicate;
  } else if (Op.getFloatExceptions() != FloatExceptions::None &&
             !Loops.empty() &&
             Current.Domain.get() != T.Loops[Loops.back()].Iterations->get() &&
             !T.Loops[Loops.back()].Iterations->is_subset(Current.Domain)) {
    // It must raise no exception where an enclosing affine condition is false.
    Op.Domain = Current.Domain;
  }
  return addOperation(std::move(Op));
}

OpId IfConverter::createBool(bool Value) {
  return addOperation(
      Operation::createInvariant(ConstantInt::getBool(Bool, Value)));
}

OpId IfConverter::createSelect(OpId If, OpId Then, OpId Else) {
  return addOperation(Operation::createCompute(
      Instruction::Select, T.Ops[Then].Type, {If, Then, Else}));
}

OpId IfConverter::expandInductionVariable(PHINode &Phi) {
  SymbolicExpr Counter = *C.Affine.getExpr(&Phi);
  Type *Integer =
      Counter.Base ? Type::getInt64Ty(Phi.getContext()) : Phi.getType();
  auto Affine = [&](const Polynomial &P) {
    return addOperation({.Kind = Operation::Affine,
                         .Type = Integer,
                         .Function = C.Syms.toIsl(P, Loops.size())});
  };

  const Polynomial Folded = C.Syms.foldConstants(Counter.Poly);
  Polynomial Linear = Folded;
  SmallVector<OpId> Products;
  for (const auto &[Factors, Coefficient] : Folded.terms())
    if (Symbols::varies(Factors) && Factors.size() > 1) {
      OpId Stride = Affine(Polynomial::createTerm(
          {Factors.begin(), Factors.end() - 1}, Coefficient));
      OpId Steps = Affine(Polynomial::createTerm({Factors.back()}));
      Products.push_back(addOperation(Operation::createCompute(
          Instruction::Mul, Integer, {Stride, Steps})));
      Linear.addTerm(Factors, -Coefficient);
    }
  OpId Sum = Affine(Linear);
  for (OpId Product : Products)
    Sum = addOperation(
        Operation::createCompute(Instruction::Add, Integer, {Sum, Product}));
  if (!Counter.Base)
    return Sum;
  OpId Base = getOperation(Counter.Base);
  return addOperation(Operation::createCompute(Instruction::GetElementPtr,
                                               Phi.getType(), {Base, Sum}));
}

OpId IfConverter::getOperation(Value *V) {
  if (Value *Leader = C.Affine.getInvariant(V))
    return addOperation(Operation::createInvariant(Leader));
  if (auto Found = Values.find(V); Found != Values.end())
    return Found->second;
  return expandInductionVariable(*cast<PHINode>(V));
}

/// The predicate that control is here, and `If` has the value `IsTrue`.
OpId IfConverter::createBranchPredicate(OpId If, bool IsTrue) {
  if (!IsTrue)
    If = addOperation(Operation::createCompute(Instruction::Xor, Bool,
                                               {If, createBool(true)}));
  // Where the predicate is false the condition may be poison, which a select
  // does not propagate.
  return Current.Predicate
             ? createSelect(*Current.Predicate, If, createBool(false))
             : If;
}

/// The predicate that control took `Edge`, given that `Given` holds.
OpId IfConverter::createEdgePredicate(const ControlCondition &Edge,
                                      const ControlCondition &Given) {
  if (Given.Domain.is_subset(Edge.Domain))
    return Edge.Predicate ? *Edge.Predicate : createBool(true);
  OpId Test = addOperation({.Kind = Operation::Test,
                            .Type = Bool,
                            .Domain = Edge.Domain.gist(Given.Domain)});
  if (!Edge.Predicate || Edge.Predicate == Given.Predicate)
    return Test;
  return createSelect(Test, *Edge.Predicate, createBool(false));
}

void IfConverter::enterBlock(BasicBlock &Block) {
  BasicBlock *Dominator = C.R.getDomTree()[&Block]->getIDom()->getBlock();
  if (BasicBlock *Predecessor = Block.getSinglePredecessor()) {
    Current = EdgeConditions.at({Predecessor, &Block});
  } else if (alwaysReaches(Dominator, &Block,
                           C.R.getLoopInfo().getLoopFor(&Block))) {
    Current = BlockConditions.at(Dominator);
  } else {
    SmallVector<ControlCondition> IncomingEdges;
    for (BasicBlock *From : predecessors(&Block))
      IncomingEdges.push_back(EdgeConditions.at({From, &Block}));
    Current = IncomingEdges.front();
    for (const ControlCondition &Incoming : drop_begin(IncomingEdges))
      Current.Domain = Current.Domain.unite(Incoming.Domain).coalesce();
    if (!all_equal(map_range(
            IncomingEdges, [](ControlCondition &P) { return P.Predicate; }))) {
      Current.Predicate.reset();
      OpId Any = createBool(false);
      for (const ControlCondition &Incoming : IncomingEdges) {
        OpId Taken = createEdgePredicate(Incoming, Current);
        Any = createSelect(Taken, createBool(true), Any);
      }
      Current.Predicate = Any;
    }
  }
  BlockConditions.insert({&Block, Current});

  for (PHINode &Phi : Block.phis()) {
    OpId Merged = getOperation(Phi.getIncomingValue(0));
    for (auto [From, V] :
         drop_begin(zip(Phi.blocks(), Phi.incoming_values()))) {
      OpId Taken =
          createEdgePredicate(EdgeConditions.at({From, &Block}), Current);
      Merged = createSelect(Taken, getOperation(V), Merged);
      T.Ops[Merged].Location = Phi.getDebugLoc();
    }
    Values[&Phi] = Merged;
  }
  mergeStores(Block);
}

/// If every arm of a data-dependent branch ends with a store to the same
/// element, merges those stores into one store of a select.
void IfConverter::mergeStores(BasicBlock &Block) {
  if (N.ConservativeMemoryReason || Block.getSinglePredecessor())
    return;
  // Other arms may be selected by affine conditions, as at the boundary of an
  // array.
  isl::set PredicatedDomain = isl::set::empty(Current.Domain.space());
  for (BasicBlock *From : predecessors(&Block))
    if (const ControlCondition &Incoming = EdgeConditions.at({From, &Block});
        Incoming.Predicate != Current.Predicate)
      PredicatedDomain = Incoming.Domain;
  if (PredicatedDomain.is_empty())
    return;
  SmallVector<std::pair<LinearizedAccess *, const ControlCondition *>> Arms;
  for (BasicBlock *From : predecessors(&Block)) {
    auto *Store =
        dyn_cast_or_null<StoreInst>(From->getTerminator()->getPrevNode());
    const ControlCondition &Incoming = EdgeConditions.at({From, &Block});
    if (Incoming.Domain.is_disjoint(PredicatedDomain))
      continue;
    if (!Store || !From->getSingleSuccessor() ||
        Incoming.Predicate == Current.Predicate || !Incoming.Predicate ||
        !Incoming.Domain.is_equal(PredicatedDomain))
      return;
    Arms.emplace_back(&*find_if(T.Accesses,
                                [&](const LinearizedAccess &A) {
                                  return A.Op == Values[Store];
                                }),
                      &Incoming);
  }
  if (!all_equal(
          map_range(make_first_range(Arms), [&](const LinearizedAccess *A) {
            const Operation &Op = T.Ops[A->Op];
            return std::tuple(Op.Element->Array, Op.Pointer, Op.Type,
                              A->Offset);
          })))
    return;

  SaveAndRestore Narrowed(Current.Domain, PredicatedDomain);
  LinearizedAccess Merged = *Arms.front().first;
  Operation Store = T.Ops[Merged.Op];
  for (auto [Arm, Incoming] : drop_begin(Arms))
    Store.Operands = {createSelect(
        *Incoming->Predicate, T.Ops[Arm->Op].Operands[0], Store.Operands[0])};
  for (LinearizedAccess *Arm : make_first_range(Arms))
    T.Ops[Arm->Op] = Operation::createInvariant(PoisonValue::get(Store.Type));
  erase_if(T.Accesses,
           [&](const LinearizedAccess &A) { return !T.Ops[A.Op].Element; });
  Merged.Op = addGuarded(std::move(Store));
  T.Accesses.push_back(std::move(Merged));
}

/// A remainder of several counters would slow every later operation on `Domain`
/// if they are scaled, as in `(3 * i + j) % 7`, or if it splits the domain into
/// more pieces, as `(i + j) % 5 != 1` does.
static bool isSimpleCondition(const isl::set &Condition,
                              const isl::set &Domain) {
  constexpr double MaxCoefficientProduct = 16;
  if (!Condition.involves_locals() ||
      count_if(seq(Condition.tuple_dim()),
               [&](unsigned Dim) { return involvesDims(Condition, Dim); }) < 2)
    return true;
  auto KeepsPieceCount = [&](const isl::set &Arm) {
    return Arm.coalesce().n_basic_set() <= Domain.n_basic_set();
  };
  return isTractable(Condition, MaxCoefficientProduct) &&
         KeepsPieceCount(Domain.intersect(Condition)) &&
         KeepsPieceCount(Domain.subtract(Condition));
}

/// The conditions under which control is here with `Condition` true, and false.
std::pair<ControlCondition, ControlCondition>
IfConverter::splitControl(Value *Condition) {
  ControlCondition Then = Current;
  ControlCondition Else = Current;
  std::optional<AffineCondition> Test =
      C.Affine.getCondition(Condition, Loops.size());
  if (Test && (!N.ConservativeMemoryReason || Test->Predicates.empty()) &&
      Current.Domain.n_basic_set() <= MaxDisjuncts &&
      isTractable(Current.Domain.intersect(Test->TrueSet)) &&
      isSimpleCondition(Test->TrueSet, Current.Domain) &&
      C.Assumed.assume(Test->Predicates, Current.Domain)) {
    Then.Domain = Current.Domain.intersect(Test->TrueSet).coalesce();
    Else.Domain = Current.Domain.subtract(Test->TrueSet).coalesce();
  } else {
    OpId If = getOperation(Condition);
    Then.Predicate = createBranchPredicate(If, true);
    Else.Predicate = createBranchPredicate(If, false);
  }
  return {Then, Else};
}

void IfConverter::leaveBlock(BasicBlock &Block) {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!Branch)
    throwRejection("the jump" +
                   formatLine(Block.getTerminator()->getDebugLoc()) +
                   " has no fixed target");
  auto [Then, Else] = Branch->isConditional() && !Block.getUniqueSuccessor()
                          ? splitControl(Branch->getCondition())
                          : std::pair(Current, Current);
  EdgeConditions.insert({{&Block, Branch->getSuccessor(0)}, Then});
  if (Branch->isConditional())
    EdgeConditions.insert({{&Block, Branch->getSuccessor(1)}, Else});
}

/// Returns false if `Call` must remain a call.
bool IfConverter::convertMemIntrinsic(MemIntrinsic &Call) {
  auto *Set = dyn_cast<MemSetInst>(&Call);
  if (N.ConservativeMemoryReason || Call.isVolatile() ||
      !Call.getLength()->getType()->isIntegerTy(64) ||
      (Set && !isa<ConstantInt>(Set->getValue())))
    return false;
  std::optional<SymbolicExpr> Length = C.Affine.getExpr(Call.getLength());
  if (!Length || !C.Assumed.assume(Length->Predicates, Current.Domain))
    return false;
  auto AddAccess = [&](Operation::KindType Kind) {
    OpId AccessOp = addGuarded(Memory.buildMemIntrinsicAccess(
        Call, Kind, Current.Domain, [&](Value *V) { return getOperation(V); }));
    Memory.recordAccess(AccessOp);
    return AccessOp;
  };
  OpId From = Set ? getOperation(Set->getValue()) : AddAccess(Operation::Load);
  OpId Store = AddAccess(Operation::Store);
  T.Ops[Store].Operands = {From};
  if (isa<MemMoveInst>(Call) &&
      T.Ops[From].Element->Array == T.Ops[Store].Element->Array)
    throwRejection("the memmove" + formatLine(Call.getDebugLoc()) +
                   " has its source and its destination in one array");
  T.MemIntrinsics.push_back({&Call, Store, Length->Poly});
  return true;
}

void IfConverter::convertInstruction(Instruction &I) {
  if (Value *Leader = C.Affine.getInvariant(&I)) {
    if (Leader == &I && none_of(N.Hoists, [&](const HoistedInstruction &H) {
          return H.Source == &I;
        }))
      hoistInstruction(I);
    return;
  }
  if (isCheckMarker(I)) {
    // The loop's conversion has dealt with those in its header.
    if (!C.R.getLoopInfo().isLoopHeader(I.getParent()))
      convertCheck(cast<CallInst>(I));
    return;
  }
  N.HasLocalArrays |= isa<LifetimeIntrinsic>(I);
  if (isHint(I) ||
      (isa<MemIntrinsic>(I) && convertMemIntrinsic(cast<MemIntrinsic>(I))))
    return;
  OpId Result = convertOperation(I);
  Values[&I] = Result;
}

/// A load from one of several affine addresses becomes a select of predicated
/// loads.
OpId IfConverter::convertOperation(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  if (Value *Condition =
          Load && !I.getType()->isPointerTy() && !N.ConservativeMemoryReason
              ? C.Affine.findDecidingCondition(Load->getPointerOperand())
              : nullptr) {
    N.PreventsLoopVectorizer = true;
    OpId If = getOperation(Condition);
    SmallVector<OpId, 2> Arms;
    auto [Then, Else] = splitControl(Condition);
    for (bool IsTrue : {true, false}) {
      SaveAndRestore Arm(Current, IsTrue ? Then : Else);
      C.Affine.runUnderCondition(Condition, IsTrue,
                                 [&] { Arms.push_back(convertOperation(I)); });
    }
    return createSelect(If, Arms[0], Arms[1]);
  }
  Operation Op = Memory.buildOperation(
      I, Current.Domain, [&](Value *V) { return getOperation(V); });
  N.HasThreadDependentCall |= isThreadDependent(I);
  Op.Location = I.getDebugLoc();
  OpId Result = addGuarded(std::move(Op));
  Memory.recordAccess(Result);
  return Result;
}

void IfConverter::convertInstructions(BasicBlock &Block) {
  for (Instruction &I : Block)
    if (!isa<PHINode>(I) && !I.isTerminator())
      convertInstruction(I);
}

/// The instruction that computes the next value of `Phi`, looking through the
/// phis of inner loops and branches.
static Instruction *findUpdate(PHINode &Phi, const llvm::Loop &L) {
  SmallVector<Value *> Worklist{Phi.getIncomingValueForBlock(L.getLoopLatch())};
  SmallPtrSet<Value *, 8> Visited{&Phi};
  while (!Worklist.empty()) {
    auto *I = dyn_cast<Instruction>(Worklist.pop_back_val());
    if (!I || !L.contains(I) || !Visited.insert(I).second)
      continue;
    if (!isa<PHINode>(I))
      return I;
    append_range(Worklist, I->operands());
  }
  return nullptr;
}

/// A phi's storage is dead from its header to its latch, so a phi that carries
/// the same variable through an inner or a later loop can share it.
ScalarSlot IfConverter::getOrCreateSlot(PHINode &Phi, llvm::Loop &L,
                                        ArrayRef<PHINode *> Earlier) {
  auto *From =
      dyn_cast<PHINode>(Phi.getIncomingValueForBlock(L.getLoopPreheader()));
  if (From && Slots.contains(From)) {
    llvm::Loop *Owner = C.R.getLoopInfo().getLoopFor(From->getParent());
    if (is_contained({Owner, Owner->getParentLoop()}, L.getParentLoop()) &&
        none_of(Earlier, [&](PHINode *Other) {
          return Slots[Other].Array == Slots[From].Array;
        }))
      return Slots[From];
  }
  Instruction *Update = findUpdate(Phi, L);
  return {N.addArray({.Kind = Array::Scalar,
                      .Name = Update ? C.Source.getVariableName(*Update) : "",
                      .Written = true,
                      .ElementType = Phi.getType()}),
          static_cast<unsigned>(Loops.size())};
}

Access IfConverter::getSlotAccess(PHINode &Phi) {
  return createScalarAccess(N, Slots[&Phi].Array, Slots[&Phi].Dims,
                            Current.Domain.space());
}

void IfConverter::convertLoop(llvm::Loop &L) {
  BasicBlock &Header = *L.getHeader();
  if (all_of(drop_begin(L.blocks()),
             [](const BasicBlock *Block) { return Block->size() == 1; }) &&
      any_of(Header, [](const Instruction &I) { return isa<StoreInst>(I); }))
    throwRejection(describeLoop(L.getStartLoc()) +
                       " does not have its exit condition in its header",
                   "write it as a 'for' loop");
  // The checks that need the loop's induction variables.
  SmallVector<CallInst *> HeaderChecks;
  for (Instruction &I : Header)
    if (C.Affine.getInvariant(&I)) {
      SaveAndRestore Pending(HasDataChecks,
                             HasDataChecks || !HeaderChecks.empty());
      convertInstruction(I);
    } else if (isCheckMarker(I)) {
      if (!assumeCheck(cast<CallInst>(I), Current.Domain))
        HeaderChecks.push_back(cast<CallInst>(&I));
    } else if (I.mayHaveSideEffects() && !isHint(I))
      throwRejection("the test of " + describeLoop(L.getStartLoc()) +
                         (isa<LoadInst>(I)
                              ? " reads a volatile or atomic variable"
                              : " has a side effect"),
                     "compute the bound before the loop");

  ControlCondition Outside = Current;
  LoopBounds Bounds(L, Current.Domain, C.Affine, C.Syms, C.Assumed,
                    N.Unchecked);
  for (CallInst *Check : HeaderChecks)
    if (!assumeCheck(*Check, Bounds.getHeaderDomain()))
      throwRejection("the check in the test of " +
                     describeLoop(L.getStartLoc()) + " depends on data");
  SmallVector<PHINode *> Scalars;
  for (PHINode &Phi : Header.phis())
    if (!Bounds.isInductionVariable(Phi)) {
      ScalarSlot Slot = getOrCreateSlot(Phi, L, Scalars);
      Slots[&Phi] = Slot;
      Scalars.push_back(&Phi);
    }
  auto Assign = [&](BasicBlock *From) {
    for (PHINode *Phi : Scalars) {
      Value *V = Phi->getIncomingValueForBlock(From);
      Operation Op = Operation::createStore(Phi->getType(), getSlotAccess(*Phi),
                                            getOperation(V));
      auto *Update = dyn_cast<Instruction>(V);
      N.Arrays[Slots[Phi].Array].HoldsExitValue |=
          isa<PHINode>(V) && L.contains(Update) && !Values.contains(V) &&
          Update->getParent() != &Header;
      Op.Location = Update && Update->getDebugLoc() && L.contains(Update)
                        ? Update->getDebugLoc()
                        : L.getStartLoc();
      addGuarded(std::move(Op));
    }
  };
  auto ConvertHeader = [&] {
    for (PHINode *Phi : Scalars) {
      Operation Op = Operation::createLoad(Phi->getType(), getSlotAccess(*Phi));
      auto *Update = dyn_cast<Instruction>(
          Phi->getIncomingValueForBlock(L.getLoopLatch()));
      Op.Location = Update ? Update->getDebugLoc() : L.getStartLoc();
      Op.Domain = Current.Domain;
      Values[Phi] = addOperation(std::move(Op));
    }
    convertInstructions(Header);
    BlockConditions.insert_or_assign(&Header, Current);
  };

  Assign(L.getLoopPreheader());
  Loop ModelLoop = N.createLoop(C.Source.getCounterName(L));
  ModelLoop.Iterations = Current.Domain = Bounds.getIterations();
  ModelLoop.Location = L.getStartLoc();
  ModelLoop.Metadata = L.getLoopID();
  if (L.isInnermost() && Bounds.getTripCount() && !N.ConservativeMemoryReason &&
      !N.Unchecked && cantFail(readDirectives(L.getLoopID())).Stack.empty())
    T.LinearizedLoops.push_back(
        {static_cast<unsigned>(T.Loops.size()), *Bounds.getTripCount()});
  Loops.push_back(T.Loops.size());
  T.Loops.push_back(std::move(ModelLoop));
  ConvertHeader();
  for (BasicBlock *To : successors(&Header))
    EdgeConditions.insert({{&Header, To}, L.contains(To) ? Current : Outside});
  convertBlocks(&L);
  Current = {Bounds.getIterations(), Outside.Predicate};
  Assign(L.getLoopLatch());

  // The header executes once more on exit, and its values are used after the
  // loop.
  Loops.pop_back();
  Current = Outside;
  if (any_of(Header, [&](Instruction &I) {
        return !C.Affine.getInvariant(&I) && any_of(I.users(), [&](User *U) {
          return !L.contains(cast<Instruction>(U));
        });
      })) {
    Bounds.defineExitValues();
    ConvertHeader();
  }
  BlockConditions.insert_or_assign(&Header, Current);
}

void IfConverter::convertBlocks(llvm::Loop *Parent) {
  const LoopInfo &LI = C.R.getLoopInfo();
  for (BasicBlock *Block : C.R.blocks()) {
    llvm::Loop *L = LI.getLoopFor(Block);
    if (LI.isLoopHeader(Block)) {
      if (L->getParentLoop() != Parent)
        continue;
      if (Block != C.R.blocks().front())
        Current = EdgeConditions.at({L->getLoopPreheader(), Block});
      convertLoop(*L);
    } else if (L == Parent) {
      enterBlock(*Block);
      convertInstructions(*Block);
      leaveBlock(*Block);
    }
  }
}

PredicatedBody IfConverter::run() {
  convertBlocks(C.R.getLoops().front()->getParentLoop());
  for (BasicBlock *Block : C.R.blocks())
    for (Instruction &I : *Block)
      if (any_of(I.users(), [&](User *U) { return !C.R.contains(U); })) {
        ArrayId Result = N.addArray({.Kind = Array::LiveOut,
                                     .Name = "result",
                                     .Base = &I,
                                     .Written = true,
                                     .ElementType = I.getType()});
        addOperation(Operation::createStore(I.getType(), {.Array = Result},
                                            getOperation(&I)));
      }
  Memory.finalize();
  return std::move(T);
}

PredicatedBody buildPredicatedBody(ModelContext &Context) {
  return IfConverter(Context).run();
}

} // namespace tessera
