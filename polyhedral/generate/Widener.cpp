#include "polyhedral/generate/Widener.h"
#include "polyhedral/generate/DotProduct.h"
#include "polyhedral/support/PostOrder.h"

using namespace llvm;

namespace tessera {

Widener::Widener(CodeGenContext &F, const VectorStatement &Stmt)
    : F(F), B(F.B), Stmt(Stmt), Ops(Stmt.Source->Ops),
      LaneAxis(Stmt.Axes.size() - 1),
      Width(Stmt.Axes.empty() ? 1 : Stmt.Axes.back().Width) {
  findNaNPoints();
}

bool Widener::isVector(OpId Id) const {
  return Width > 1 && Stmt.Ops[Id].Varies[LaneAxis];
}

Type *Widener::getWidenedType(OpId Id) const {
  return isVector(Id) ? FixedVectorType::get(Ops[Id].Type, Width)
                      : Ops[Id].Type;
}

SmallVector<Value *>
Widener::getCoordinates(const Point &At, unsigned AxisIndex, int64_t Count) {
  SmallVector<Value *> Result;
  for (int64_t Coordinate : At)
    Result.push_back(F.getInt(Coordinate));
  if (Count > 1)
    Result[AxisIndex] = ConstantDataVector::get(
        B.getContext(),
        to_vector_of<uint64_t>(seq(At[AxisIndex], At[AxisIndex] + Count)));
  return Result;
}

SmallVector<Value *> Widener::getCoordinates(OpId Id, const Point &At) {
  return getCoordinates(At, LaneAxis, isVector(Id) ? Width : 1);
}

ArrayRef<Expr> Widener::getMaskConjuncts(OpId Id) const {
  return Stmt.Ops[Id].Mask.getConjuncts();
}

Widener::Mask Widener::getDomainMask(OpId Id, ArrayRef<Value *> Coordinates) {
  // A mask as wide as its data needs no conversion.
  unsigned Bits =
      Ops[Id].Type->isPointerTy()
          ? 64
          : std::clamp(Ops[Id].Type->getScalarSizeInBits(), 16U, 64U);
  Mask Result;
  for (const Expr &Test : getMaskConjuncts(Id)) {
    Value *Condition = F.evaluate(Test, Coordinates, Bits);
    if (auto *Folded = dyn_cast<Constant>(Condition);
        Folded && Folded->isAllOnesValue())
      continue;
    Value *&Part =
        Condition->getType()->isVectorTy() ? Result.Vector : Result.Scalar;
    Part = Part ? B.CreateAnd(Part, Condition) : Condition;
  }
  return Result;
}

Widener::Mask Widener::getMask(OpId Id, const Point &At) {
  Mask Result = getDomainMask(Id, getCoordinates(Id, At));
  if (std::optional<OpId> Predicate = Ops[Id].Predicate;
      Predicate && Predicate != TestedPredicate) {
    // An inactive point may have computed poison.
    Value *Condition = B.CreateFreeze(getValue(*Predicate, At));
    Value *&Part = isVector(*Predicate) ? Result.Vector : Result.Scalar;
    Part = Part ? B.CreateAnd(Part, Condition) : Condition;
  }
  return Result;
}

Value *Widener::combineMask(const Mask &M, int64_t Count) {
  if (!M.Scalar)
    return M.Vector;
  Value *Splat = B.CreateVectorSplat(Count, M.Scalar);
  return M.Vector ? B.CreateAnd(Splat, M.Vector) : Splat;
}

/// Returns the first point at which the operation `Id` has the same value as at
/// `At`.
Widener::Point Widener::getCanonicalPoint(OpId Id, Point At) const {
  for (auto [Coordinate, Varies] : zip(At, Stmt.Ops[Id].Varies))
    if (!Varies)
      Coordinate = 0;
  return At;
}

void Widener::evaluate(OpId Id, const Point &At) {
  DebugLoc SavedLocation = B.getCurrentDebugLocation();
  if (Ops[Id].Location)
    B.SetCurrentDebugLocation(Ops[Id].Location);
  Value *Result = emitOperation(Id, At);
  B.SetCurrentDebugLocation(SavedLocation);
  Values[{Id, At}] = Result;
}

Value *Widener::getValue(OpId Id, const Point &At) {
  visitInPostOrder(
      Id,
      [&](OpId Current) {
        // An access decides at which points it needs its inputs.
        return Ops[Current].Kind == Operation::Compute
                   ? Ops[Current].getInputs()
                   : SmallVector<OpId>();
      },
      [&](OpId Current) {
        return Values.contains({Current, getCanonicalPoint(Current, At)});
      },
      [&](OpId Current) { evaluate(Current, getCanonicalPoint(Current, At)); });
  return Values.at({Id, getCanonicalPoint(Id, At)});
}

Value *Widener::getVector(OpId Id, const Point &At) {
  Value *V = getValue(Id, At);
  return isVector(Id) || Width == 1 ? V : B.CreateVectorSplat(Width, V);
}

Value *Widener::emitOperation(OpId Id, const Point &At) {
  const Operation &Op = Ops[Id];
  switch (Op.Kind) {
  case Operation::Invariant:
    return F.getInvariant(Op.Source);
  case Operation::Affine:
  case Operation::Test: {
    Value *Number = F.evaluate(Stmt.Ops[Id].Value, getCoordinates(Id, At));
    if (isVector(Id) && !Number->getType()->isVectorTy())
      Number = B.CreateVectorSplat(Width, Number);
    return B.CreateTrunc(Number, getWidenedType(Id));
  }
  case Operation::Compute:
    return emitCompute(Id, At);
  case Operation::Dot: {
    SmallVector<Value *> Inputs;
    for (OpId Operand : Op.Operands)
      Inputs.push_back(isVector(Id) ? getVector(Operand, At)
                                    : getValue(Operand, At));
    return emitDot(F, Op.Product, Inputs);
  }
  case Operation::Load:
    return fillUninitialized(Id, At, emitLoad(Id, At));
  case Operation::Store:
    emitStore(Id, At);
    return nullptr;
  case Operation::Inspect:
    F.InspectAddress(Op, getValue(*Op.Pointer, At));
    return nullptr;
  case Operation::Check:
    F.emitCheck(B.CreateFreeze(B.CreateICmpEQ(
        getValue(Op.Operands[0], At),
        Op.Operands.size() > 1 ? getValue(Op.Operands[1], At) : B.getTrue())));
    return nullptr;
  }
  llvm_unreachable("every kind is handled");
}

/// Emits `Op` on scalars, or on vectors if the instruction accepts both.
Value *Widener::emitInstruction(const Operation &Op, ArrayRef<Value *> Inputs) {
  auto *Source = cast_or_null<Instruction>(Op.Source);
  if (!Source) {
    if (Op.Opcode == Instruction::Select)
      return B.CreateSelect(Inputs[0], Inputs[1], Inputs[2]);
    if (Op.Opcode == Instruction::ICmp)
      return B.CreateICmpNE(Inputs[0], Inputs[1]);
    if (Op.Opcode == Instruction::GetElementPtr)
      return B.CreatePtrAdd(Inputs[0], Inputs[1]);
    if (Instruction::isCast(Op.Opcode))
      return B.CreateCast(static_cast<Instruction::CastOps>(Op.Opcode),
                          Inputs[0],
                          Inputs[0]->getType()->getWithNewType(Op.Type));
    return B.CreateNAryOp(Op.Opcode, Inputs);
  }
  return F.Vectors.emitClone(*Source, Inputs);
}

Value *Widener::emitVectorInstruction(const Operation &Op,
                                      MutableArrayRef<Value *> Inputs,
                                      Value *Active) {
  if (Op.Source)
    return F.Vectors.emitWidened(*cast<Instruction>(Op.Source), Inputs, Width,
                                 Active);
  for (Value *&Input : Inputs)
    if (!Input->getType()->isVectorTy())
      Input = B.CreateVectorSplat(Width, Input);
  return emitInstruction(Op, Inputs);
}

Value *Widener::emitCompute(OpId Id, const Point &At) {
  const Operation &Op = Ops[Id];
  SmallVector<Value *> Inputs;
  for (OpId Operand : Op.Operands)
    Inputs.push_back(getValue(Operand, At));
  maskOperands(Id, At, Inputs);
  Mask Active = Op.needsGuard() || isScalarTile() ? getMask(Id, At) : Mask();
  if (isVector(Id))
    return emitVectorInstruction(Op, Inputs, combineMask(Active, Width));
  return F.emitGuarded(Active.Scalar, [&] {
    if (Active.Scalar)
      F.preventSpeculation(Op);
    return emitInstruction(Op, Inputs);
  });
}

std::vector<Widener::Point> Widener::getPoints() const {
  std::vector<Point> Points{Point(Stmt.Axes.size())};
  for (auto [Index, A] : enumerate(Stmt.Axes))
    for (Point P : std::exchange(Points, {}))
      for (; P[Index] < A.Extent; P[Index] += A.Width)
        Points.push_back(P);
  return Points;
}

void Widener::emitStoreOperands() {
  for (const Point &P : getPoints())
    for (OpId Input : Ops.back().getInputs())
      getValue(Input, P);
}

void Widener::emit() {
  OpId Effect = Ops.size() - 1;
  Point At(Stmt.Axes.size());
  // A statement without axes is guarded by its predicate as a whole.
  if (std::optional<OpId> Predicate = Ops[Effect].Predicate;
      Predicate && Stmt.Axes.empty()) {
    Value *Condition = getValue(*Predicate, At);
    TestedPredicate = Predicate;
    F.emitGuarded(Condition, [&] {
      getValue(Effect, At);
      return nullptr;
    });
    return;
  }
  prefetchNextRows();
  std::vector<Point> Points = getPoints();
  // With no intervening store, adjacent points share their loads.
  if (Points.size() <= tuning::MaxPendingStores &&
      Ops[Effect].Kind == Operation::Store &&
      F.N.Arrays[Ops[Effect].Element->Array].Kind != Array::Registers)
    emitStoreOperands();
  for (const Point &P : Points)
    getValue(Effect, P);
}

} // namespace tessera
