#include "polyhedral/transform/DotProducts.h"
#include "polyhedral/dependences/Reductions.h"
#include "polyhedral/transform/LoopTransforms.h"
#include "polyhedral/transform/Partition.h"
#include "polyhedral/transform/Tile.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace tessera {

namespace {
/// A load that is extended and then multiplied.
struct Factor {
  OpId Load;
  Type *Narrow;
  bool IsSigned;
};

/// `old + first * second`
struct Product {
  OpId Old;
  Factor First;
  Factor Second;
};
} // namespace

static std::optional<Factor> matchFactor(const Statement &S, OpId Id) {
  const Operation &Extension = S.Ops[Id];
  if (!is_contained({Instruction::SExt, Instruction::ZExt, Instruction::FPExt},
                    Extension.Opcode))
    return std::nullopt;
  const Operation &Load = S.Ops[Extension.Operands[0]];
  if (Load.Kind != Operation::Load || Load.Domain || Load.Predicate ||
      Load.Element->Width != 1)
    return std::nullopt;
  return Factor{Extension.Operands[0], Load.Type,
                Extension.Opcode == Instruction::SExt};
}

static std::optional<Product> matchProduct(const Statement &S) {
  const Operation &Store = S.getEffect();
  std::optional<Accumulation> Matched = matchAccumulation(S);
  if (!Matched || Matched->Factors.empty() || Store.Predicate)
    return std::nullopt;
  // Floating-point dot products round differently and flush denormals.
  const auto *Sum =
      dyn_cast_or_null<FPMathOperator>(S.Ops[Matched->Sum].Source);
  bool CanReassociate = Store.Type->isFloatTy() && Sum && Sum->isFast();
  std::optional<Factor> First = matchFactor(S, Matched->Factors[0]);
  std::optional<Factor> Second = matchFactor(S, Matched->Factors[1]);
  if ((!Store.Type->isIntegerTy(32) && !CanReassociate) || !First || !Second)
    return std::nullopt;
  return First->IsSigned ? Product{Matched->Previous, *Second, *First}
                         : Product{Matched->Previous, *First, *Second};
}

static bool isExact(DotKind Kind, const Factor &First, const Factor &Second) {
  auto IsByte = [](const Factor &F, bool Signed) {
    return F.Narrow->isIntegerTy(8) && F.IsSigned == Signed;
  };
  auto FitsPair = [](const Factor &F) {
    return F.Narrow->isIntegerTy(8) ||
           (F.Narrow->isIntegerTy(16) && F.IsSigned);
  };
  switch (Kind) {
  case DotKind::MixedBytes:
    return IsByte(First, false) && IsByte(Second, true);
  case DotKind::SignedBytes:
    return IsByte(First, true) && IsByte(Second, true);
  case DotKind::UnsignedBytes:
    return IsByte(First, false) && IsByte(Second, false);
  case DotKind::SignedPairs:
    return FitsPair(First) && FitsPair(Second);
  case DotKind::BFloatPairs:
    return First.Narrow->isBFloatTy() && Second.Narrow->isBFloatTy();
  }
  llvm_unreachable("every kind is handled");
}

/// { [loop variables] -> [the same, with the innermost replaced by `Last`] }
static isl::multi_aff replaceInnermost(const isl::aff &Last) {
  isl::space Space = Last.domain().space();
  std::vector<isl::aff> Old = makeVariables(Space, getInputDimCount(Last) - 1);
  Old.push_back(Last);
  return makeMultiAff(Space, Old);
}

/// Returns the stride of `Subscript` within a group of `Count` steps, if it is
/// constant, as it also is for `k / 4` and `k % 4`.
static std::optional<int64_t> getStrideInGroup(const isl::pw_aff &Subscript,
                                               int64_t Count) {
  isl::aff First =
      makeVariable(Subscript.domain().space(), getInputDimCount(Subscript) - 1)
          .scale(Count);
  auto GetOffset = [&](int64_t Part) {
    return getConstantDifference(
        Subscript.pullback(replaceInnermost(First.add_constant(Part))),
        Subscript.pullback(replaceInnermost(First)));
  };
  std::optional<int64_t> Step = GetOffset(1);
  return Step && all_of(seq<int64_t>(2, Count),
                        [&](int64_t Part) {
                          return GetOffset(Part) == Part * *Step;
                        })
             ? Step
             : std::nullopt;
}

/// Converts the load of `F` into a 32-bit load of `Count` elements. Fails
/// unless its stride is constant.
static bool convertToVnniLoad(const Nest &N, Statement &S, const Factor &F,
                              int64_t Count) {
  Operation &Load = S.Ops[F.Load];
  const Array &A = N.Arrays[Load.Element->Array];
  unsigned Dim = S.getDepth() - 1;
  if (A.Written || A.Kind == Array::Indirect || !Load.Element->involves(Dim) ||
      (Load.Pointer && S.varies(*Load.Pointer, Dim)))
    return false;
  VnniPacking Parts{F.Narrow, F.IsSigned, {}, Count};
  for (const isl::pw_aff &Subscript : Load.Element->Subscripts) {
    std::optional<int64_t> Step = getStrideInGroup(Subscript, Count);
    if (!Step)
      return false;
    Parts.Steps.push_back(*Step);
  }
  Load.Type = Type::getInt32Ty(F.Narrow->getContext());
  bool IsContiguous = N.Layout->isLittleEndian() && Parts.Steps.back() == 1 &&
                      count(Parts.Steps, 0) + 1 == std::ssize(Parts.Steps) &&
                      A.Strides.back() * Count == 4 &&
                      F.Narrow->getPrimitiveSizeInBits() * Count == 32;
  if (IsContiguous)
    Load.Element->Width = Count;
  else
    Load.Element->Packing = Parts;
  return true;
}

unsigned sinkDotProductReduction(Nest &N, unsigned Root) {
  LoopCursor Cursor = findLoop(N, Root);
  StatementPath Deepest = findDeepestStatement(Cursor.getLoop());
  if (!matchProduct(*Deepest.Stmt))
    return Root;
  std::vector<TileDim> InnerDims;
  for (size_t Level = Deepest.Loops.size(); Level-- > 0;) {
    const Loop &L = *Deepest.Loops[Level];
    if (L.Children.size() != 1)
      break;
    if (!Deepest.Stmt->getEffect().Element->involves(Cursor.getDepth() +
                                                     Level)) {
      if (!InnerDims.empty())
        tileLoops(N, L.Id, InnerDims);
      break;
    }
    InnerDims.insert(InnerDims.begin(), {L.DimensionId, 0});
  }
  return Cursor.getLoop().Id;
}

int64_t formDotProducts(Nest &N, unsigned Id, ArrayRef<DotKind> Available) {
  LoopCursor Cursor = findLoop(N, Id);
  if (Cursor.getLoop().Children.size() != 1)
    return 0;
  Statement Grouped = *Cursor.getLoop().Children.front().getStatement();
  unsigned Dim = Cursor.getDepth();
  std::optional<Product> Matched = matchProduct(Grouped);
  if (!Matched || Grouped.getEffect().Element->involves(Dim) ||
      Matched->First.Load == Matched->Second.Load)
    return 0;
  std::optional<DotKind> Kind;
  for (DotKind Candidate : Available)
    if (isExact(Candidate, Matched->First, Matched->Second))
      Kind = std::min(Kind.value_or(Candidate), Candidate);
  int64_t Count = Kind < DotKind::SignedPairs ? 4 : 2;
  // Groups start at iteration zero, so the lower bound must be zero.
  isl::set Steps = Grouped.Domain;
  isl::set Start = boundDim(eliminateDim(Steps, Dim), Dim, 0, 0);
  if (!Kind || Steps.n_basic_set() != 1 || Steps.involves_locals() ||
      !computeInnermostBound(Steps, false).wrap().flatten().is_equal(Start) ||
      !convertToVnniLoad(N, Grouped, Matched->First, Count) ||
      !convertToVnniLoad(N, Grouped, Matched->Second, Count))
    return 0;
  Operation Store = Grouped.getEffect();
  Grouped.Ops.back() = {
      .Kind = Operation::Dot,
      .Type = Store.Type,
      .Product = *Kind,
      .Operands = {Matched->Old, Matched->First.Load, Matched->Second.Load},
      .Location = Store.Location};
  Store.Operands = {static_cast<OpId>(Grouped.Ops.size() - 1)};
  Grouped.addOperation(Store);
  Grouped.removeDeadOperations();

  isl::space Space = Steps.space();
  isl::aff Step = makeVariable(Space, Dim);
  Grouped.Domain = Steps.intersect(
      Steps.preimage(replaceInnermost(Step.add_constant(Count - 1))));
  Grouped.substitute(replaceInnermost(Step.scale(Count)));
  std::optional<isl::aff> Last =
      getSingleAff(computeInnermostBound(Steps, true).as_pw_multi_aff().at(0));
  if (!Last || Grouped.Domain.is_empty())
    return 0;
  Loop Remainder = Cursor.getLoop();
  Remainder.DimensionId = Remainder.Id = ++N.LoopCount;
  Remainder.Extent = Count - 1;
  Remainder.Iterations.reset();
  // Counting a partial last group ensures that the remainder iterations have a
  // tile.
  Cursor.getLoop().Iterations =
      Steps.preimage(replaceInnermost(Step.scale(Count)));
  Cursor.getLoop().Extent = divideCeilSigned(Cursor.getLoop().Extent, Count);
  Cursor.getLoop().Children = {Grouped};

  // The remainder loop counts from the end of the last group.

  isl::aff RemainderStart =
      Last->pullback(makeMultiAff(Space, makeVariables(Space, Dim)))
          .add_constant(1)
          .scale_down(Count)
          .floor()
          .scale(Count);
  Statement &RemainderStmt = *Remainder.Children.front().getStatement();
  RemainderStmt.substitute(replaceInnermost(Step.add(RemainderStart)));
  RemainderStmt.Domain = boundDim(RemainderStmt.Domain, Dim, 0, Count - 2);
  if (!RemainderStmt.Domain.is_empty()) {
    Cursor.Siblings->insert(Cursor.Siblings->begin() + Cursor.Index + 1,
                            std::move(Remainder));
  } else if (Grouped.Domain.is_subset(Start) && Cursor.Siblings->size() == 1 &&
             Dim && !Grouped.getEffect().Element->involves(Dim - 1)) {
    // The loop covers exactly one group, and the enclosing loop continues the
    // reduction.
    std::vector<isl::aff> Old = makeVariables(N.getSpace(Dim), Dim);
    Old.push_back(makeConstant(N.getSpace(Dim), 0));
    Grouped.substitute(makeMultiAff(N.getSpace(Dim), Old));
    Cursor.getNode() = std::move(Grouped);
  }
  return Count;
}

static OpId expandVnniLoad(Statement &S, Operation Load) {
  VnniPacking Parts = *std::exchange(Load.Element->Packing, std::nullopt);
  Type *WordType = std::exchange(Load.Type, Parts.ElementType);
  LLVMContext &Context = WordType->getContext();
  unsigned Bits = 32 / Parts.Count;
  auto Cast = [&](unsigned Opcode, Type *To, OpId From) {
    return S.Ops[From].Type == To
               ? From
               : S.addOperation(Operation::createCompute(Opcode, To, {From}));
  };
  std::optional<OpId> Result;
  for (unsigned Shift = 0; Shift < 32; Shift += Bits) {
    OpId Part = S.addOperation(Load);
    Part = Cast(Parts.ElementType->isBFloatTy() ? Instruction::BitCast
                : Parts.IsSigned                ? Instruction::SExt
                                                : Instruction::ZExt,
                IntegerType::get(Context, Bits), Part);
    Part = Cast(Instruction::ZExt, WordType, Part);
    if (Result) {
      OpId ShiftAmount = S.addOperation(
          Operation::createInvariant(ConstantInt::get(WordType, Shift)));
      Part = S.addOperation(Operation::createCompute(Instruction::Shl, WordType,
                                                     {Part, ShiftAmount}));
      Part = S.addOperation(
          Operation::createCompute(Instruction::Or, WordType, {*Result, Part}));
    }
    Result = Part;
    for (auto [Subscript, Step] : zip(Load.Element->Subscripts, Parts.Steps))
      Subscript = Subscript.add_constant(Step);
  }
  return *Result;
}

void expandVnniLoads(Nest &N) {
  for (const StatementPath &P : collectStatements(N.Root)) {
    std::vector<OpId> Renumbered;
    for (Operation &Op : std::exchange(P.Stmt->Ops, {})) {
      Op.forEachInput([&](OpId &Input) { Input = Renumbered[Input]; });
      Renumbered.push_back(Op.Element && Op.Element->Packing
                               ? expandVnniLoad(*P.Stmt, Op)
                               : P.Stmt->addOperation(Op));
    }
  }
}

} // namespace tessera
