#include "polyhedral/model/MemoryAccessBuilder.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

/// The alias check compares each written array with every other array.
static constexpr int64_t MaxArrayPairs = 2048;

ArrayId MemoryAccessBuilder::getOrCreateArray(Array Key) {
  for (auto [Id, A] : enumerate(C.N.Arrays))
    if (A.Kind == Key.Kind && A.Base == Key.Base &&
        A.PointerArray == Key.PointerArray &&
        A.HoldsRowPointers == Key.HoldsRowPointers &&
        A.Kind != Array::Indirect) {
      A.Written |= Key.Written;
      if (A.Name.empty())
        A.Name = Key.Name;
      return Id;
    }
  return C.N.addArray(std::move(Key));
}

/// Whether `I` loads a pointer for more than comparing or subtracting it.
static bool loadsRowPointer(const Instruction &I) {
  return isa<LoadInst>(I) && I.getType()->isPointerTy() &&
         any_of(I.users(), [&](const User *U) {
           return isa<GetElementPtrInst, PHINode, SelectInst, MemIntrinsic>(
                      U) ||
                  getLoadStorePointerOperand(U) == &I;
         });
}

/// Returns the operation for the part of `Pointer` that depends on data, and
/// leaves the rest to the subscripts.
OpId MemoryAccessBuilder::buildIndirectPointer(
    Value *Pointer, const isl::set &Domain, function_ref<OpId(Value *)> Input) {
  IndirectAddress Address = C.Affine.splitAddress(Pointer);
  if (!Symbols::varies(Address.Offset.Poly) ||
      !C.Syms.isTractable(Address.Offset.Poly, Domain) ||
      !C.Assumed.assume(Address.Offset.Predicates, Domain)) {
    PendingOffset = 0;
    return Input(Pointer);
  }
  PendingOffset = Address.Offset.Poly;
  Type *Word = Type::getInt64Ty(Pointer->getContext());
  auto Compute = [&](unsigned Opcode, Type *Result, ArrayRef<OpId> Operands) {
    return AddOperation(Operation::createCompute(Opcode, Result, Operands));
  };
  OpId Row = Input(Address.Base);
  for (const auto &[Index, Scale] : Address.Terms) {
    OpId Wide = Compute(Instruction::SExt, Word, Input(Index));
    OpId Stride =
        AddOperation({.Kind = Operation::Affine,
                      .Type = Word,
                      .Function = C.Syms.toIsl(Scale, Domain.tuple_dim())});
    Row = Compute(Instruction::GetElementPtr, Pointer->getType(),
                  {Row, Compute(Instruction::Mul, Word, {Wide, Stride})});
  }
  return Row;
}

void MemoryAccessBuilder::analyzeAddress(Operation &Op, Instruction &I,
                                         Value *Pointer, Align Alignment,
                                         const isl::set &Domain,
                                         function_ref<OpId(Value *)> Input) {
  AccessName Name = C.Source.getAccessName(I);
  Op.Element = {.Alignment = Alignment, .Text = Name.Text};
  Array Target{.Name = Name.Array, .Written = Op.writes()};

  std::optional<SymbolicExpr> Address =
      C.N.ConservativeMemoryReason ? std::nullopt : C.Affine.getExpr(Pointer);
  if (Address && !C.Affine.getInvariant(Address->Base)) {
    // The alias check reads the pointer array, so the source must read it
    // unconditionally too.
    Op.Pointer = Input(Address->Base);
    const Operation &Row = T.Ops[*Op.Pointer];
    Target.Kind = Array::Jagged;
    Target.PointerArray = Row.Element->Array;
    const Array &Table = C.N.Arrays[Target.PointerArray];
    Target.Base = Table.Base;
    bool IsTwoLevel = Table.Kind == Array::Jagged &&
                      C.N.Arrays[Table.PointerArray].Kind == Array::Memory;
    const isl::set &Loaded = T.Contexts[*Op.Pointer].Domain;
    bool IsConditional =
        Row.Predicate ||
        (Loaded.tuple_dim() <= Domain.tuple_dim() &&
         !Domain.is_subset(appendDims(Loaded, Domain.tuple_dim())));
    if (IsConditional || (Table.Kind != Array::Memory && !IsTwoLevel))
      Address.reset();
  } else if (Address) {
    Target.Base = Address->Base;
    Target.HoldsRowPointers = loadsRowPointer(I);
  }

  if (Address && C.Syms.isTractable(Address->Poly, Domain) &&
      C.Assumed.assume(Address->Predicates, Domain)) {
    PendingOffset = Address->Poly;
  } else if (C.N.ConservativeMemoryReason) {
    Op.Pointer = Input(Pointer);
    Target = {.Kind = Array::Unknown, .Name = "memory", .Written = true};
  } else if (Op.writes()) {
    throwRejection("the address of " + Op.describe() +
                   " is not an affine function of the induction variables");
  } else {
    Op.Pointer = buildIndirectPointer(Pointer, Domain, Input);
    Op.Element->IsIndirect = true;
    Target = {.Kind = Array::Indirect,
              .Name = Name.Array,
              .Base = getUnderlyingObject(Pointer)};
  }
  Op.Element->Array = getOrCreateArray(std::move(Target));
  T.AccessInstructions.emplace(Op.Element->Array, &I);
}

void MemoryAccessBuilder::checkCall(const Instruction &I) {
  std::string LineSuffix = formatLine(I.getDebugLoc());
  if (isa<VAArgInst>(I))
    throwRejection("the 'va_arg'" + LineSuffix + " cannot be reordered");
  if (!isa<CallInst>(I))
    throwRejection("the " + Twine(I.isVolatile() ? "volatile" : "atomic") +
                   " access" + LineSuffix + " cannot be reordered");
  if (isa<MemIntrinsic>(I))
    throwRejection("the size or the value of the memset, memcpy or memmove" +
                       LineSuffix + " is not loop-invariant",
                   "write it as a loop");
  if (cast<CallInst>(I).getIntrinsicID() == Intrinsic::stacksave)
    throwRejection("the body declares a variable-length array" + LineSuffix,
                   "declare it before the loops");
  std::optional<ErrnoValue> CallErrno = getErrnoValue(I);
  if (!CallErrno || Errno.value_or(*CallErrno) != *CallErrno ||
      getErrnoFunctionName(I.getModule()->getTargetTriple()).empty())
    throwRejection(getCallRejectReason(cast<CallInst>(I)));
  Errno = CallErrno;
}

Operation
MemoryAccessBuilder::buildOperation(Instruction &I, const isl::set &Domain,
                                    function_ref<OpId(Value *)> Input) {
  if (isa<AllocaInst>(I) || I.isEHPad() || I.getType()->isTokenTy() ||
      (isa<CallInst>(I) && cast<CallInst>(I).canReturnTwice()))
    throwRejection("the code" + formatLine(I.getDebugLoc()) +
                   " contains an alloca, a setjmp or a landing pad");

  Operation Op{.Type = I.getType(), .Location = I.getDebugLoc()};
  if (isa<LoadInst, StoreInst>(I) && !I.isVolatile() && !I.isAtomic()) {
    Op.Kind = isa<LoadInst>(I) ? Operation::Load : Operation::Store;
    Op.Type = getLoadStoreType(&I);
    if (Op.Kind == Operation::Store)
      Op.Operands = {Input(I.getOperand(0))};
    analyzeAddress(Op, I, getLoadStorePointerOperand(&I),
                   getLoadStoreAlignment(&I), Domain, Input);
    return Op;
  }

  Op.Kind = Operation::Compute;
  Op.Source = &I;
  Op.Opcode = I.getOpcode();
  for (Value *Operand : I.operands())
    Op.Operands.push_back(Input(Operand));
  if (isPure(I))
    return Op;
  if (C.N.ConservativeMemoryReason)
    Op.Element = {
        .Array = getOrCreateArray(
            {.Kind = Array::Unknown, .Name = "memory", .Written = true})};
  else
    checkCall(I);
  return Op;
}

Operation MemoryAccessBuilder::buildMemIntrinsicAccess(
    MemIntrinsic &Call, Operation::KindType Kind, const isl::set &Domain,
    function_ref<OpId(Value *)> Input) {
  Operation Op{.Kind = Kind, .Location = Call.getDebugLoc()};
  unsigned Argument = Kind == Operation::Load ? 1 : 0;
  analyzeAddress(Op, Call, Call.getArgOperand(Argument),
                 Call.getParamAlign(Argument).valueOrOne(), Domain, Input);
  if (Op.Element->IsIndirect)
    throwRejection("the source of the copy" + formatLine(Op.Location) +
                   " is not an affine function of the induction variables");
  return Op;
}

void MemoryAccessBuilder::recordAccess(OpId Op) {
  if (std::optional<Polynomial> Offset = std::exchange(PendingOffset, {}))
    T.Accesses.push_back({Op, std::move(*Offset)});
}

bool MemoryAccessBuilder::dependsOnWrite(OpId Root) const {
  SmallSetVector<OpId, 16> Slice;
  Slice.insert(Root);
  for (size_t Index = 0; Index < Slice.size(); ++Index) {
    const Operation &Op = T.Ops[Slice[Index]];
    if ((Op.Element && C.N.Arrays[Op.Element->Array].Written) || Op.hasEffect())
      return true;
    Slice.insert_range(Op.getInputs());
  }
  return false;
}

/// Whether the invariant pointer at `Entry` is probably a row that the nest
/// writes through the same table. As an array of its own, that row would fail
/// the alias check.
bool MemoryAccessBuilder::isWrittenRow(const SymbolicExpr &Entry) const {
  for (const LinearizedAccess &Row : T.Accesses)
    for (auto [Id, Store] : enumerate(T.Ops)) {
      if (!Store.writes() || Store.Pointer != Row.Op ||
          C.N.Arrays[Store.Element->Array].Base != Entry.Base)
        continue;
      const isl::set &Domain = T.Contexts[Id].Domain;
      std::optional<isl::pw_aff> Written =
          C.Syms.toIsl(Row.Offset, Domain.tuple_dim());
      std::optional<isl::pw_aff> Read =
          C.Syms.toIsl(Entry.Poly, Domain.tuple_dim());
      if (!Written || !Read)
        continue;
      // It is among the written rows, and never before the first of them.
      isl::set Stores =
          Domain.intersect(Read->ge_set(makeConstant(Domain.space(), 0)));
      if (!Stores.intersect(Written->eq_set(*Read)).is_empty() &&
          Stores.params().is_subset(
              Stores.intersect(Written->le_set(*Read)).params()))
        return true;
    }
  return false;
}

void MemoryAccessBuilder::finalize() {
  if (C.N.ConservativeMemoryReason)
    return;
  auto Arrays =
      make_filter_range(C.N.Arrays, std::mem_fn(&Array::isProgramMemory));
  int64_t ArrayCount = std::distance(Arrays.begin(), Arrays.end());
  int64_t WrittenCount = count_if(Arrays, std::mem_fn(&Array::Written));
  if (WrittenCount * ArrayCount > MaxArrayPairs)
    throwRejection("it writes " + Twine(WrittenCount) + " of its " +
                       Twine(ArrayCount) +
                       " arrays, too many for run-time alias checks",
                   "split it into several nests");

  auto IsWritten = [&](const Value *Base) {
    return any_of(C.N.Arrays, [&](const Array &A) {
      return A.Kind == Array::Memory && A.Written && A.Base == Base;
    });
  };
  for (const HoistedInstruction &H : C.N.Hoists)
    if (auto *Load = dyn_cast<LoadInst>(H.Source))
      if (std::optional<SymbolicExpr> LoadAddress =
              C.Affine.getExpr(Load->getPointerOperand());
          LoadAddress &&
          (IsWritten(LoadAddress->Base) ||
           (loadsRowPointer(*Load) && isWrittenRow(*LoadAddress))))
        throw CannotHoist{{Load}};

  for (const Array &A : C.N.Arrays)
    if (A.HoldsRowPointers && IsWritten(A.Base))
      throwRejection("it both loads pointers from and stores to " +
                     A.describe());

  for (const Operation &Op : T.Ops) {
    if (Op.Kind == Operation::Check && any_of(Op.getInputs(), [&](OpId Input) {
          return dependsOnWrite(Input);
        }))
      throwRejection("the check" + formatLine(Op.Location) +
                     " depends on what the nest computes");
    if (!Op.Pointer)
      continue;
    // The alias check computes these addresses before the nest executes.
    const Array &A = C.N.Arrays[Op.Element->Array];
    if ((A.Kind == Array::Indirect && IsWritten(A.Base)) ||
        dependsOnWrite(*Op.Pointer) ||
        (A.Kind == Array::Indirect && Op.Predicate &&
         dependsOnWrite(*Op.Predicate)))
      throwRejection(
          Op.describe() +
          " is an indirect access that may alias a store in the nest");
  }

  C.N.SetsErrno = Errno.has_value();
  for (BasicBlock *Block : C.R.blocks())
    for (Instruction &I : *Block)
      if (const Value *Address = getLoadStorePointerOperand(&I);
          Errno && Address && isErrnoAddress(*Address))
        throwRejection("the nest uses 'errno'" + formatLine(I.getDebugLoc()) +
                       " and calls a function that sets it");
}

} // namespace tessera
