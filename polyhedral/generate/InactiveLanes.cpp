// Keeps the inactive points of a register tile from raising floating-point
// exceptions. Arithmetic on a quiet NaN raises nothing and returns a NaN, so
// one NaN operand serves a whole chain. Accumulators hold NaN at the points
// that nothing reads, so the inner loop of a product needs no further
// instruction.
#include "polyhedral/generate/Widener.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

static Intrinsic::ID getIntrinsic(const Operation &Op) {
  const auto *Call = dyn_cast_or_null<IntrinsicInst>(Op.Source);
  return Call && Op.Kind == Operation::Compute ? Call->getIntrinsicID()
                                               : Intrinsic::not_intrinsic;
}

/// Whether `Op` loads a buffer whose padding is NaN, as its elements are
/// computed while it is packed.
static bool mayLoadNaNPadding(const Nest &N, const Operation &Op) {
  if (Op.Kind != Operation::Load || !N.Arrays[Op.Element->Array].IsPadded)
    return false;
  return any_of(collectStatements(N.Root), [&](const ConstStatementPath &P) {
    return P.Stmt->getEffect().Element->Array == Op.Element->Array &&
           any_of(P.Stmt->Ops, [](const Operation &Writer) {
             return Writer.getFloatExceptions() != FloatExceptions::None;
           });
  });
}

/// Comparisons signal on NaN. So a statement that compares one sum, as in
/// a min-plus product, keeps the zeros and copies that inactive points load,
/// and zero in its accumulator.
static bool isExtremumUpdate(const Nest &N, const Statement &S) {
  if (!S.getEffect().Element)
    return false;
  ArrayId Result = S.getEffect().Element->Array;
  bool Adds = false;
  bool Compares = false;
  bool ReadsResult = false;
  for (const Operation &Op : S.Ops) {
    if (mayLoadUninitialized(N, Op) || mayLoadNaNPadding(N, Op))
      return false;
    if (Op.Kind == Operation::Load && Op.Element->Array == Result)
      ReadsResult = true;
    else if (Op.Kind == Operation::Load &&
             N.Arrays[Op.Element->Array].Kind == Array::Registers)
      return false;
    if (is_contained({Instruction::FAdd, Instruction::FSub}, Op.Opcode)) {
      if (std::exchange(Adds, true))
        return false;
      continue;
    }
    if (Op.getFloatExceptions() == FloatExceptions::None)
      continue;
    if (Op.Opcode != Instruction::FCmp &&
        !is_contained({Intrinsic::minnum, Intrinsic::maxnum}, getIntrinsic(Op)))
      return false;
    Compares = true;
  }
  return Compares && ReadsResult;
}

/// The deepest statement that stores to an accumulator decides between NaN and
/// zero.
static bool holdsNaNAtDeadPoints(const Nest &N, ArrayId Accumulator) {
  if (N.Arrays[Accumulator].Kind != Array::Registers)
    return false;
  const Statement *Deepest = nullptr;
  for (const ConstStatementPath &P : collectStatements(N.Root))
    if (P.Stmt->getEffect().Element->Array == Accumulator &&
        (!Deepest || P.Stmt->getDepth() > Deepest->getDepth()))
      Deepest = P.Stmt;
  return !isExtremumUpdate(N, *Deepest);
}

bool Widener::NaNPoints::covers(const Expr &Test) const {
  return AllInactive || any_of(FailedTests, [&](const Expr *Failed) {
           return *Failed == Test;
         });
}

/// Whether `Id` loads the accumulator that the statement stores to without a
/// mask. Then nothing reads that accumulator at the statement's inactive
/// points.
bool Widener::isOwnAccumulator(OpId Id) const {
  return Ops[Id].Kind == Operation::Load &&
         F.N.Arrays[Ops[Id].Element->Array].Kind == Array::Registers &&
         Ops[Id].Element->Array == Ops.back().Element->Array &&
         Stmt.Ops.back().Mask.isTrue();
}

/// Returns the operands of which a single NaN suppresses the exceptions of the
/// operation `Id`.
ArrayRef<OpId> Widener::getNaNPropagatingOperands(OpId Id) const {
  const Operation &Op = Ops[Id];
  ArrayRef<OpId> Operands = Op.Operands;
  if (Op.Opcode == Instruction::FNeg || getIntrinsic(Op) == Intrinsic::fabs)
    return Operands.take_front();
  if (Op.getFloatExceptions() != FloatExceptions::NotOnQuietNaN)
    return {};
  if (Op.Opcode != Instruction::Call)
    return Operands;
  // With a NaN addend, only the fused x86 instruction ignores infinity * zero.
  bool IgnoresProduct =
      F.Target.HasFma && Op.Type->getScalarSizeInBits() >= 32 &&
      Op.Type->getScalarSizeInBits() <= 64 &&
      F.R.getFunction().getParent()->getTargetTriple().isX86();
  return Operands.drop_back().take_front(IgnoresProduct ? 3 : 2);
}

void Widener::findNaNPoints() {
  NaNs.resize(Ops.size());
  auto IsTriangular = [&](const Expr &Test) {
    return count_if(seq(Stmt.Axes.size()), [&](unsigned Axis) {
             return Test.involves(F.InductionVariables.size() + Axis);
           }) > 1;
  };
  // In a triangular domain, an inactive point adds operands that the source
  // never adds.
  IsExtremumUpdate = isExtremumUpdate(F.N, *Stmt.Source) &&
                     !holdsNaNAtDeadPoints(F.N, Ops.back().Element->Array) &&
                     none_of(seq<OpId>(Ops.size()), [&](OpId Id) {
                       return any_of(getMaskConjuncts(Id), IsTriangular);
                     });
  for (auto [Id, Known] : enumerate(NaNs)) {
    if (isOwnAccumulator(Id))
      Known.AllInactive = holdsNaNAtDeadPoints(F.N, Ops[Id].Element->Array);
    if (Ops[Id].Kind == Operation::Load)
      append_range(Known.FailedTests,
                   make_pointer_range(Stmt.Ops[Id].Live.getConjuncts()));
    ArrayRef<OpId> Operands = getNaNPropagatingOperands(Id);
    // A scalar call that its guard skips gives zero.
    if (Operands.empty() || IsExtremumUpdate || isScalarTile() ||
        (Ops[Id].needsGuard() && !isVector(Id)))
      continue;
    for (OpId Operand : Operands) {
      Known.AllInactive |= NaNs[Operand].AllInactive;
      for (const Expr *Test : NaNs[Operand].FailedTests)
        if (!Known.covers(*Test))
          Known.FailedTests.push_back(Test);
    }
    for (const Expr &Test : getMaskConjuncts(Id))
      if (!Known.covers(Test))
        Known.FailedTests.push_back(&Test);
  }
}

/// An integer as wide as `FloatType`, with all bits set where a test fails.
Value *Widener::getInactiveBits(ArrayRef<Expr> Tests, OpId Id, const Point &At,
                                Type *FloatType) {
  unsigned Bits = FloatType->getScalarSizeInBits();
  Type *Carrier = Bits == 64 ? B.getDoubleTy() : B.getFloatTy();
  unsigned CarrierBits = Carrier->getScalarSizeInBits();
  Value *Inactive = nullptr;
  // The points of a row, or of a vector, share the bits of each test.
  for (const Expr &Test : Tests) {
    Value *Fails =
        B.CreateNot(F.evaluate(Test, getCoordinates(Id, At), CarrierBits));
    if (auto *Fixed = dyn_cast<Constant>(Fails); Fixed && Fixed->isNullValue())
      continue;
    Type *Integers = Fails->getType()->getWithNewBitWidth(CarrierBits);
    Type *Floats = Fails->getType()->getWithNewType(Carrier);
    // LLVM takes exceptions to be unobservable, and would fold a plain select.
    Value *Opaque = B.CreateArithmeticFence(
        B.CreateBitCast(B.CreateSExt(Fails, Integers), Floats), Floats);
    Value *Own = B.CreateSExtOrTrunc(B.CreateBitCast(Opaque, Integers),
                                     Integers->getWithNewBitWidth(Bits));
    Inactive = Inactive ? B.CreateOr(F.splatToMatch(Inactive, Own),
                                     F.splatToMatch(Own, Inactive))
                        : Own;
  }
  return Inactive;
}

/// `V` with `Replacement` where `Inactive` is set, or with NaN if it is absent.
static Value *replaceInactive(CodeGenContext &F, Value *V, Value *Inactive,
                              std::optional<double> Replacement) {
  if (!Inactive)
    return V;
  IRBuilder<> &B = F.B;
  V = F.splatToMatch(V, Inactive);
  Inactive = F.splatToMatch(Inactive, V);
  Value *Bits = B.CreateBitCast(V, Inactive->getType());
  if (!Replacement)
    return B.CreateBitCast(B.CreateOr(Bits, Inactive), V->getType());
  Value *Fill = B.CreateBitCast(ConstantFP::get(V->getType(), *Replacement),
                                Inactive->getType());
  return B.CreateBitCast(B.CreateOr(B.CreateAnd(Bits, B.CreateNot(Inactive)),
                                    B.CreateAnd(Fill, Inactive)),
                         V->getType());
}

void Widener::maskOperands(OpId Id, const Point &At,
                           MutableArrayRef<Value *> Inputs) {
  FloatExceptions Exceptions = Ops[Id].getFloatExceptions();
  if (Exceptions == FloatExceptions::None || Stmt.Ops[Id].Mask.isTrue() ||
      IsExtremumUpdate || isScalarTile())
    return;
  auto Replace = [&](size_t Index, ArrayRef<Expr> Tests,
                     std::optional<double> Replacement) {
    Inputs[Index] = replaceInactive(
        F, Inputs[Index],
        getInactiveBits(Tests, Id, At, Inputs[Index]->getType()), Replacement);
  };
  // A constant stays visible, as LLVM rewrites `pow(2, x)` and the like.
  if (Exceptions == FloatExceptions::AlsoOnQuietNaN)
    for (auto [Index, Input] : enumerate(Inputs))
      if (Input->getType()->isFPOrFPVectorTy() && !isa<Constant>(Input))
        Replace(Index, getMaskConjuncts(Id), 1.0);

  ArrayRef<OpId> Operands = getNaNPropagatingOperands(Id);
  for (const Expr &Test : getMaskConjuncts(Id)) {
    if (Operands.empty() || any_of(Operands, [&](OpId Operand) {
          return NaNs[Operand].covers(Test);
        }))
      continue;
    // Points share the masked operand along the axes that neither varies with.
    auto CountAxes = [&](OpId Operand) {
      return count_if(enumerate(Stmt.Ops[Operand].Varies), [&](auto Axis) {
        return Axis.value() ||
               Test.involves(F.InductionVariables.size() + Axis.index());
      });
    };
    Replace(std::ranges::min_element(Operands, {}, CountAxes) -
                Operands.begin(),
            Test, std::nullopt);
  }
}

Value *Widener::fillUninitialized(OpId Id, const Point &At, Value *V) {
  return replaceInactive(
      F, V,
      getInactiveBits(Stmt.Ops[Id].Live.getConjuncts(), Id, At, V->getType()),
      std::nullopt);
}

Value *Widener::fillDeadPoints(OpId Id, const Point &At, Value *V) {
  const Expr &Live = Stmt.Ops[Id].Live;
  if (Live.isTrue() || NaNs[Ops[Id].Operands[0]].AllInactive ||
      IsExtremumUpdate)
    return V;
  return replaceInactive(
      F, V, getInactiveBits(Live.getConjuncts(), Id, At, V->getType()),
      holdsNaNAtDeadPoints(F.N, Ops[Id].Element->Array) ? std::nullopt
                                                        : std::optional(0.0));
}

} // namespace tessera
