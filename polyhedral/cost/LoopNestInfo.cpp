#include "polyhedral/cost/LoopNestInfo.h"
#include "polyhedral/target/Tuning.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

int64_t getTypeBytes(const Type *T) {
  return T->isPointerTy()
             ? 8
             : std::max<int64_t>(divideCeil(T->getScalarSizeInBits(), 8), 1);
}

static bool isVectorElementType(const Type *T) {
  return T->isPointerTy() || T->is16bitFPTy() || T->isFloatTy() ||
         T->isDoubleTy() ||
         (T->isIntegerTy() &&
          is_contained({1U, 8U, 16U, 32U, 64U}, T->getIntegerBitWidth()));
}

/// The stride of `Op` along loop `Dim`, in elements, if it is constant.
static std::optional<int64_t> getStride(const Nest &N, const Statement &S,
                                        const Operation &Op, unsigned Dim) {
  if (Op.Pointer && S.varies(*Op.Pointer, Dim))
    return std::nullopt;
  const Access &Element = *Op.Element;
  if (!Element.involves(Dim))
    return 0;
  const Array &A = N.Arrays[Element.Array];
  // A scalar's layout follows the plan.
  if (A.Kind == Array::Scalar)
    return 1;
  if (!A.isProgramMemory())
    return none_of(drop_end(Element.Subscripts),
                   [&](const isl::pw_aff &Outer) {
                     return involvesDims(Outer, Dim);
                   })
               ? getCoefficient(Element.Subscripts.back(), Dim)
               : std::nullopt;
  int64_t Bytes =
      A.getByteStride(Element, Dim).value_or(0).asConstant().value_or(0);
  return Bytes && Bytes % getTypeBytes(Op.Type) == 0
             ? std::optional(Bytes / getTypeBytes(Op.Type))
             : std::nullopt;
}

static StrideKind classifyStride(std::optional<int64_t> Stride) {
  if (Stride == 0)
    return StrideKind::Invariant;
  return Stride == 1 || Stride == -1 ? StrideKind::Unit : StrideKind::NonUnit;
}

StrideKind getStrideKind(const Nest &N, const Statement &S, const Operation &Op,
                         unsigned Dim) {
  return classifyStride(getStride(N, S, Op, Dim));
}

static bool isWindowLoop(const LoopNestInfo &Info, unsigned Level) {
  bool Offsets = false;
  for (const OperationInfo &Op : Info.Ops) {
    if (!Op.getOperation().Element || !Op.varies(Level))
      continue;
    if (Op.getOperation().writes())
      return false;
    for (const isl::pw_aff &Subscript : Op.getOperation().Element->Subscripts)
      Offsets |= involvesDims(Subscript, Info.Depth + Level) &&
                 involvesDims(Subscript, Info.Depth, Level);
  }
  return Offsets;
}

/// Whether the 8 or 16 bits that `S` stores depend only on as many bits of each
/// operand.
static bool isNarrowable(const Statement &S) {
  using enum Instruction::BinaryOps;
  const Type *Stored = S.getEffect().Type;
  return (Stored->isIntegerTy(8) || Stored->isIntegerTy(16)) &&
         all_of(S.Ops, [](const Operation &Op) {
           return Op.Kind != Operation::Compute ||
                  is_contained({Add, Sub, Mul, And, Or, Xor}, Op.Opcode) ||
                  is_contained({Instruction::Trunc, Instruction::ZExt,
                                Instruction::SExt},
                               Op.Opcode);
         });
}

static bool accessSameField(const OperationInfo &A, const OperationInfo &B) {
  const std::optional<Access> &First = A.getOperation().Element;
  const std::optional<Access> &Second = B.getOperation().Element;
  if (!First || !Second || First->Array != Second->Array ||
      A.StrideKinds != B.StrideKinds ||
      A.getOperation().Kind != B.getOperation().Kind ||
      First->Subscripts.empty())
    return false;
  const isl::pw_aff &Last = First->Subscripts.back();
  return involvesDims(Last, 0, A.Stmt->getDepth()) ||
         isPlainEqual(Last, Second->Subscripts.back());
}

/// Returns the largest constant extent of the arrays of `N` that have two or
/// more long ones, or zero. The outermost dimension of such a grid is about as
/// long.
static int64_t getGridExtent(const Nest &N) {
  int64_t Largest = 0;
  for (const Array &A : N.Arrays) {
    SmallVector<int64_t> Extents;
    for (auto [Row, Element] :
         zip(A.Strides, drop_begin(A.Strides, !A.Strides.empty())))
      if (int64_t Bytes = Element.asConstant().value_or(0); Bytes > 0)
        if (int64_t Extent = Row.asConstant().value_or(0) / Bytes;
            Extent > tuning::MaxFullUnrollCount)
          Extents.push_back(Extent);
    if (Extents.size() > 1)
      Largest = std::max(Largest, std::ranges::max(Extents));
  }
  return Largest;
}

/// Returns what the loop `L`, with the variable `Dim` of `S`, has in common
/// with the loops around the root.
static LoopLevel describeLevel(const Nest &N, const Loop &L, const Statement &S,
                               unsigned Dim) {
  LoopLevel Level{L.Id, L.DimensionId, L.Name, L.Extent, L.Extent != 0};
  if (auto Range = getConstantBounds(S.Domain, Dim))
    Level.MaxTripCount = Range->second - Range->first + 1;
  for (const Operation &Op : S.Ops) {
    if (!Op.Element || !N.Arrays[Op.Element->Array].isProgramMemory())
      continue;
    ArrayRef<Polynomial> Strides = N.Arrays[Op.Element->Array].Strides;
    for (auto [Position, Subscript] : enumerate(Op.Element->Subscripts)) {
      int64_t Step = std::abs(getCoefficient(Subscript, Dim).value_or(0));
      if (Step && L.IsFloor)
        Level.TileSize = Step;
      if (!Step || !Position)
        continue;
      int64_t RowBytes = Strides[Position - 1].asConstant().value_or(0);
      int64_t Bytes = Strides[Position].asConstant().value_or(0);
      if (RowBytes > 0 && Bytes > 0 && !L.IsFloor)
        Level.ArrayExtent =
            std::max(Level.ArrayExtent, RowBytes / Bytes / Step);
    }
  }
  if (!Level.ArrayExtent)
    Level.ArrayExtent = getGridExtent(N);
  return Level;
}

LoopNestInfo::LoopNestInfo(Nest &N, unsigned Root)
    : LoopNestInfo(N, findLoop(N, Root),
                   findDeepestStatement(findLoop(N, Root).getLoop())) {}

LoopNestInfo::LoopNestInfo(const Nest &N, const LoopCursor &Cursor,
                           const StatementPath &Path)
    : N(N), Depth(Cursor.getDepth()), Deepest(Path.Stmt) {
  for (const StatementPath &P : collectStatements(Cursor.getLoop().Children))
    IsVectorizable &= all_of(P.Stmt->Ops, [](const Operation &Op) {
      return isVectorElementType(Op.Type);
    });

  for (const Node &Child : Path.Loops.back()->Children) {
    if (Child.getLoop())
      continue;
    const Statement &S = *Child.getStatement();
    Statements.push_back(&S);
    bool IsNarrowable = isNarrowable(S);
    std::vector<std::vector<bool>> Varies;
    for (unsigned Dim = Depth; Dim < S.getDepth(); ++Dim)
      Varies.push_back(S.computeVaryingOps(Dim));
    for (auto [Id, Op] : enumerate(S.Ops)) {
      if (Op.Kind == Operation::Load &&
          any_of(Ops, [&](const OperationInfo &Other) {
            return Other.getOperation().Kind == Operation::Load &&
                   !Op.Pointer &&
                   Other.getOperation().Element->hasSamePattern(*Op.Element);
          }))
        continue;
      OperationInfo &Entry = Ops.emplace_back(&S, Id);
      Entry.IsNarrowed = IsNarrowable && !Op.Element;
      for (unsigned Dim = Depth; Dim < S.getDepth(); ++Dim) {
        std::optional<int64_t> Stride = Op.Element ? getStride(N, S, Op, Dim)
                                        : Varies[Dim - Depth][Id] ? 1
                                                                  : 0;
        Entry.StrideKinds.push_back(classifyStride(Stride));
        Entry.Strides.push_back(Stride.value_or(0));
      }
      Entry.RepeatsField =
          any_of(drop_end(Ops), [&](const OperationInfo &Other) {
            return accessSameField(Entry, Other);
          });
    }
  }
  for (const OperationInfo &Load : Ops) {
    if (Load.getOperation().Kind != Operation::Load)
      continue;
    OpId Last = Load.Stmt->findLastUnaryUser(Load.Id);
    SmallVector<OpId> Chain{Load.Id};
    for (OperationInfo &Op : Ops)
      if (Op.Stmt == Load.Stmt && Op.Id <= Last &&
          is_contained(Op.getOperation().Operands, Chain.back())) {
        Chain.push_back(Op.Id);
        Op.ScaledArray = Load.getOperation().Element->Array;
      }
  }
  for (OperationInfo &Op : Ops)
    Op.IsOutput = Op.getOperation().Element &&
                  any_of(Ops, [&](const OperationInfo &Other) {
                    return Other.getOperation().writes() &&
                           Other.getOperation().Element->hasSamePattern(
                               *Op.getOperation().Element);
                  });
  for (auto [Dim, L] : enumerate(Cursor.OuterLoops))
    OuterLevels.push_back(describeLevel(N, *L, *Deepest, Dim));
  for (auto [Index, L] : enumerate(Path.Loops)) {
    LoopLevel &Entry =
        Levels.emplace_back(describeLevel(N, *L, *Deepest, Depth + Index));
    Entry.IsWindow = isWindowLoop(*this, Index);
    for (const OperationInfo &Store : Ops)
      if (Store.getOperation().writes() && Store.varies(Index))
        Entry.HasRecurrence |= any_of(Ops, [&](const OperationInfo &Load) {
          return isShortFlowDependence(Store.getOperation(),
                                       Load.getOperation(), Index);
        });
    Entry.IsParallel =
        !Entry.HasRecurrence && all_of(Ops, [&](const OperationInfo &Op) {
          return !Op.getOperation().writes() || Op.varies(Index);
        });
  }
}

bool LoopNestInfo::isShortFlowDependence(const Operation &Store,
                                         const Operation &Load,
                                         unsigned Level) const {
  constexpr int64_t MaxDistance = 4;
  if (!Store.writes() || Load.Kind != Operation::Load ||
      Load.Element->Array != Store.Element->Array)
    return false;
  std::optional<int64_t> Distance;
  for (auto [Written, Read] :
       zip(Store.Element->Subscripts, Load.Element->Subscripts)) {
    std::optional<int64_t> Coefficient = getCoefficient(Written, Depth + Level);
    std::optional<int64_t> Difference = getConstantDifference(Written, Read);
    if (!Coefficient || !Difference ||
        (*Coefficient ? *Difference % *Coefficient : *Difference))
      return false;
    if (!*Coefficient)
      continue;
    if (Distance.value_or(*Difference / *Coefficient) !=
        *Difference / *Coefficient)
      return false;
    Distance = *Difference / *Coefficient;
  }
  return !Distance || (*Distance > 0 && *Distance <= MaxDistance);
}

bool LoopNestInfo::isRectangular(unsigned Level) const {
  const isl::set &Points = Deepest->Domain;
  return eliminateDim(Points, Depth + getInnermostLevel())
      .intersect(eliminateDim(Points, Depth + Level))
      .is_subset(Points);
}

std::vector<std::string>
LoopNestInfo::getLoopNames(ArrayRef<unsigned> Selected) const {
  std::vector<std::string> Names;
  for (unsigned Level : Selected)
    Names.push_back(Levels[Level].Name);
  return Names;
}

bool LoopNestInfo::readsOtherResult(const OperationInfo &Op) const {
  return Op.getOperation().Element &&
         Op.getOperation().Element->Array ==
             Deepest->getEffect().Element->Array &&
         !Op.IsOutput;
}

bool LoopNestInfo::readsOtherResults() const {
  return any_of(Ops,
                [&](const OperationInfo &Op) { return readsOtherResult(Op); });
}

bool LoopNestInfo::updatesOneRow() const {
  return Levels.size() > 1 && any_of(Ops, [&](const OperationInfo &Op) {
           return Op.IsOutput && !Op.getOperation().writes() &&
                  !Op.varies(getInnermostLevel() - 1);
         });
}

int64_t LoopNestInfo::getLaneBytes(unsigned Level) const {
  int64_t Bytes = 1;
  for (const OperationInfo &Op : Ops)
    if (Op.varies(Level) && !Op.IsNarrowed &&
        !Op.getOperation().Type->isPointerTy() &&
        (Op.getOperation().Element ||
         Op.getOperation().Type->isFloatingPointTy() ||
         !Op.getOperation().Type->isIntegerTy(64)))
      Bytes = std::max(Bytes, getTypeBytes(Op.getOperation().Type));
  return Bytes;
}

int64_t LoopNestInfo::getVectorWidth(unsigned Level, int64_t VectorBits) const {
  if (!IsVectorizable)
    return 1;
  return static_cast<int64_t>(bit_floor<uint64_t>(
      std::max<int64_t>(VectorBits / 8 / getLaneBytes(Level), 1)));
}

} // namespace tessera
