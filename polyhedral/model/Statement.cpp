#include "polyhedral/model/Statement.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

bool Access::involves(unsigned Dim) const {
  return any_of(Subscripts, [&](const isl::pw_aff &Subscript) {
    return tessera::involvesDims(Subscript, Dim);
  });
}

bool Access::hasSamePattern(const Access &Other) const {
  return !IsIndirect && Array == Other.Array && Width == Other.Width &&
         Packing == Other.Packing &&
         std::ranges::equal(Subscripts, Other.Subscripts, isPlainEqual);
}

bool Operation::needsGuard() const {
  return Element || Kind == Check ||
         (Kind == Compute && Source &&
          !isSafeToSpeculativelyExecuteWithVariableReplaced(
              cast<Instruction>(Source)));
}

FloatExceptions Operation::getFloatExceptions() const {
  const auto *I = dyn_cast_or_null<Instruction>(Source);
  if (Kind != Compute || !I)
    return FloatExceptions::None;
  if (const auto *Compare = dyn_cast<FCmpInst>(I))
    return Compare->isCommutative() ? FloatExceptions::None
                                    : FloatExceptions::AlsoOnQuietNaN;
  if (isa<FPToSIInst, FPToUIInst>(I))
    return FloatExceptions::AlsoOnQuietNaN;
  if (isa<BinaryOperator, FPTruncInst, FPExtInst>(I))
    return Type->isFloatingPointTy() ? FloatExceptions::NotOnQuietNaN
                                     : FloatExceptions::None;
  if (isSquareRoot(*I))
    return FloatExceptions::NotOnQuietNaN;
  const auto *Call = dyn_cast<CallInst>(I);
  if (!Call || none_of(Call->args(), [](const Value *Argument) {
        return Argument->getType()->isFloatingPointTy();
      }))
    return FloatExceptions::None;
  switch (Call->getIntrinsicID()) {
  case Intrinsic::fabs:
  case Intrinsic::copysign:
  case Intrinsic::is_fpclass:
    return FloatExceptions::None;
  case Intrinsic::fmuladd:
  case Intrinsic::fma:
  case Intrinsic::sqrt:
    return FloatExceptions::NotOnQuietNaN;
  default:
    // Other calls run lane by lane, in the active lanes only.
    return needsGuard() ? FloatExceptions::None
                        : FloatExceptions::AlsoOnQuietNaN;
  }
}

bool Operation::hasEffect() const {
  return writes() || Kind == Check ||
         (Kind == Compute && Source && getErrnoValue(*Source));
}

void Operation::forEachInput(function_ref<void(OpId &)> Visit) {
  for (OpId &Operand : Operands)
    Visit(Operand);
  if (Pointer)
    Visit(*Pointer);
  if (Predicate)
    Visit(*Predicate);
}

SmallVector<OpId> Operation::getInputs() const {
  SmallVector<OpId> Inputs = to_vector(Operands);
  for (std::optional<OpId> Extra : {Pointer, Predicate})
    if (Extra)
      Inputs.push_back(*Extra);
  return Inputs;
}

std::string Operation::describe() const {
  if (Element && !Element->Text.empty())
    return "'" + Element->Text + "'" + formatLine(Location);
  return (Kind == Load ? "the value read" : "the value written") +
         formatLine(Location);
}

Operation Operation::createInvariant(Value *Source) {
  return {.Kind = Invariant, .Type = Source->getType(), .Source = Source};
}

Operation Operation::createCompute(unsigned Opcode, llvm::Type *Type,
                                   ArrayRef<OpId> Operands) {
  return {.Kind = Compute,
          .Type = Type,
          .Opcode = Opcode,
          .Operands = SmallVector<OpId, 3>(Operands)};
}

Operation Operation::createLoad(llvm::Type *Type, Access Element) {
  return {.Kind = Load, .Type = Type, .Element = std::move(Element)};
}

Operation Operation::createStore(llvm::Type *Type, Access Element, OpId Value) {
  return {.Kind = Store,
          .Type = Type,
          .Operands = {Value},
          .Element = std::move(Element)};
}

OpId Statement::addOperation(Operation Op) {
  Ops.push_back(std::move(Op));
  return Ops.size() - 1;
}

std::tuple<bool, bool, size_t> Statement::getWeight() const {
  // A dot product leaves only a few remainder iterations to its sibling
  // statement.
  return {!IsBoundary,
          any_of(Ops,
                 [](const Operation &Op) { return Op.Kind == Operation::Dot; }),
          Ops.size()};
}

isl::set Statement::getDomain(const Operation &Op) const {
  return Op.Domain ? Domain.intersect(*Op.Domain) : Domain;
}

isl::map Statement::getAccessRelation(const Operation &Op) const {
  const Access &Element = *Op.Element;
  isl::map Elements = makeGraph(getDomain(Op), Element.Subscripts);
  if (Element.Width == 1)
    return Elements;
  isl::set Steps = Elements.space().range().universe_set();
  for (unsigned Dim = 0, Rank = Steps.tuple_dim(); Dim < Rank; ++Dim)
    Steps = boundDim(Steps, Dim, 0, Dim + 1 == Rank ? Element.Width - 1 : 0);
  return Elements.apply_range(Steps.translation());
}

std::vector<bool> Statement::computeVaryingOps(unsigned Dim) const {
  std::vector<bool> Varies;
  Varies.reserve(Ops.size());
  for (const Operation &Op : Ops)
    Varies.push_back(
        any_of(Op.getInputs(),
               [&](OpId Input) -> bool { return Varies[Input]; }) ||
        (Op.Function && involvesDims(*Op.Function, Dim)) ||
        (Op.Kind == Operation::Test && involvesDims(*Op.Domain, Dim)) ||
        (Op.Element && Op.Element->involves(Dim)) || Op.Carried);
  return Varies;
}

bool Statement::varies(OpId Op, unsigned Dim) const {
  return computeVaryingOps(Dim)[Op];
}

OpId Statement::findLastUnaryUser(OpId Load) const {
  std::vector<SmallVector<OpId, 2>> Users(Ops.size());
  for (auto [Id, Op] : enumerate(Ops))
    for (OpId Input : Op.getInputs())
      if (Users[Input].empty() || Users[Input].back() != Id)
        Users[Input].push_back(Id);
  OpId Last = Load;
  while (Users[Last].size() == 1 && !Ops[Last].Domain && !Ops[Last].Predicate) {
    const Operation &User = Ops[Users[Last].front()];
    if (User.Kind != Operation::Compute || User.needsGuard() ||
        !(User.Type->isFloatingPointTy() || User.Type->isIntegerTy()) ||
        User.Type->isIntegerTy(1) || any_of(User.Operands, [&](OpId Input) {
          return Input != Last && Ops[Input].Kind != Operation::Invariant;
        }))
      break;
    Last = Users[Last].front();
  }
  return Last;
}

void Statement::substitute(const isl::multi_aff &Old) {
  Domain = Domain.preimage(Old);
  if (ToOriginal)
    ToOriginal = ToOriginal->pullback(Old);
  for (isl::set &Complete : CompleteTiles)
    Complete = Complete.preimage(Old);
  for (Operation &Op : Ops) {
    if (Op.Function)
      Op.Function = Op.Function->pullback(Old);
    if (Op.Domain)
      Op.Domain = Op.Domain->preimage(Old);
    if (Op.Element)
      for (isl::pw_aff &Subscript : Op.Element->Subscripts)
        Subscript = Subscript.pullback(Old);
  }
}

Statement Statement::extractSlice(OpId Op) const {
  std::vector<bool> Needed(Op + 1);
  Needed[Op] = true;
  for (OpId Id = Op + 1; Id-- > 0;)
    if (Needed[Id])
      for (OpId Input : Ops[Id].getInputs())
        Needed[Input] = true;

  Statement Result{Domain, {}, Original, ToOriginal, CompleteTiles, IsBoundary};
  std::vector<OpId> Renumbered(Op + 1);
  for (OpId Id = 0; Id <= Op; ++Id)
    if (Needed[Id]) {
      Renumbered[Id] = Result.addOperation(Ops[Id]);
      Result.Ops.back().forEachInput(
          [&](OpId &Input) { Input = Renumbered[Input]; });
    }
  return Result;
}

} // namespace tessera
