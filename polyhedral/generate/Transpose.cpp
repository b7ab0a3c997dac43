// An access that is contiguous along a register tile's rows, and not along its
// lanes, loads or stores a subvector for each lane and transposes them in
// registers.
#include "polyhedral/generate/Widener.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace tessera {

/// Shuffles within this many bytes take one instruction on every target.
static constexpr int64_t SubvectorBytes = 16;

int64_t Widener::getTransposeSize(OpId Id, unsigned RowAxis) const {
  auto Bytes = static_cast<int64_t>(
      F.R.getFunction().getDataLayout().getTypeStoreSize(Ops[Id].Type));
  int64_t Extent = Stmt.Axes[RowAxis].Extent;
  return std::min(SubvectorBytes / Bytes, Extent & -Extent);
}

std::optional<unsigned> Widener::findContiguousRowAxis(OpId Id) {
  if (!isVector(Id) || Ops[Id].Predicate || Ops[Id].Type->isIntegerTy(1) ||
      F.N.Arrays[Ops[Id].Element->Array].Kind == Array::Registers ||
      hasStride(Id, LaneAxis, 1) || hasStride(Id, LaneAxis, -1))
    return std::nullopt;
  for (unsigned RowAxis = 0; RowAxis < LaneAxis; ++RowAxis)
    if (getTransposeSize(Id, RowAxis) > 1 && hasStride(Id, RowAxis, 1))
      return RowAxis;
  return std::nullopt;
}

/// Transposes each of the adjacent square blocks in `Vectors`.
static void transposeBlocks(IRBuilder<> &B, SmallVector<Value *> &Vectors) {
  int BlockSize = static_cast<int>(Vectors.size());
  int Length = static_cast<int>(
      cast<FixedVectorType>(Vectors.front()->getType())->getNumElements());
  for (int Round = 1; Round < BlockSize; Round *= 2) {
    SmallVector<Value *> Interleaved;
    for (int Row = 0; Row < BlockSize; ++Row) {
      SmallVector<int> ShuffleMask;
      for (int Lane = 0; Lane < Length; ++Lane)
        ShuffleMask.push_back(Lane % 2 * Length + Lane / BlockSize * BlockSize +
                              Row % 2 * (BlockSize / 2) + Lane % BlockSize / 2);
      Interleaved.push_back(B.CreateShuffleVector(
          Vectors[Row / 2], Vectors[Row / 2 + BlockSize / 2], ShuffleMask));
    }
    Vectors = Interleaved;
  }
}

Value *Widener::loadTransposed(OpId Id, const Point &At, unsigned RowAxis) {
  int64_t BlockSize = getTransposeSize(Id, RowAxis);
  Type *Subvector = FixedVectorType::get(Ops[Id].Type, BlockSize);
  Point BlockOrigin = At;
  BlockOrigin[RowAxis] -= At[RowAxis] % BlockSize;

  // In a triangular domain, the mask along a lane also determines whether the
  // lane is inactive.
  bool IsTriangular = any_of(getMaskConjuncts(Id), [&](const Expr &Test) {
    return Test.involves(F.InductionVariables.size() + RowAxis) &&
           Test.involves(F.InductionVariables.size() + LaneAxis);
  });
  Value *DummySlot = nullptr;
  SmallVector<Value *> Vectors;
  for (int64_t First = 0; First < BlockSize; ++First) {
    SmallVector<Value *> Subvectors;
    for (int64_t Lane = First; Lane - First < Width; Lane += BlockSize) {
      Point From = BlockOrigin;
      From[LaneAxis] += Lane;
      if (Lane >= Width) {
        Subvectors.push_back(Constant::getNullValue(Subvector));
        continue;
      }
      Mask M = getDomainMask(Id, getCoordinates(From, RowAxis, BlockSize));
      bool Redirect =
          Stmt.Ops[Id].FirstIsActive &&
          !Stmt.Ops[Id].Mask.involves(F.InductionVariables.size() + RowAxis);
      Value *Address = emitAddress(Id, From, Redirect ? M.Scalar : nullptr);
      // An inactive lane may be in an unmapped page, where even a masked load
      // is very slow.
      Value *Active = Redirect ? nullptr : combineMask(M, BlockSize);
      if (Value *AnyActive = Active && M.Vector && IsTriangular
                                 ? B.CreateOrReduce(Active)
                                 : M.Scalar;
          Active && AnyActive) {
        if (!DummySlot) {
          // Stale stack contents could be a signaling NaN.
          auto *Slot = cast<Instruction>(DummySlot = F.createAlloca(Subvector));
          IRBuilder<>(Slot->getParent(), std::next(Slot->getIterator()))
              .CreateStore(Constant::getNullValue(Subvector), Slot);
        }
        Address = B.CreateSelect(AnyActive, Address, DummySlot);
      }
      Subvectors.push_back(emitMaskedLoad(Id, Subvector, Address, Active));
    }
    Vectors.push_back(Subvectors.size() > 1 ? concatenateVectors(B, Subvectors)
                                            : Subvectors.front());
  }
  transposeBlocks(B, Vectors);
  for (Value *Row : Vectors) {
    Value *Loaded =
        B.CreateShuffleVector(Row, createSequentialMask(0, Width, 0));
    // The caller fills the row that it asked for.
    Values[{Id, BlockOrigin}] =
        BlockOrigin[RowAxis] == At[RowAxis]
            ? Loaded
            : fillUninitialized(Id, BlockOrigin, Loaded);
    ++BlockOrigin[RowAxis];
  }
  return Values[{Id, At}];
}

void Widener::storeTransposed(OpId Id, const Point &At, unsigned RowAxis) {
  int64_t BlockSize = getTransposeSize(Id, RowAxis);
  if (At[RowAxis] % BlockSize)
    return;
  SmallVector<Value *> Vectors;
  for (Point Row = At; Row[RowAxis] < At[RowAxis] + BlockSize; ++Row[RowAxis])
    Vectors.push_back(B.CreateShuffleVector(
        getVector(Ops[Id].Operands[0], Row),
        createSequentialMask(0, Width, alignTo(Width, BlockSize) - Width)));
  transposeBlocks(B, Vectors);
  for (int64_t Lane = 0; Lane < Width; ++Lane) {
    Point To = At;
    To[LaneAxis] += Lane;
    Value *Subvector = B.CreateShuffleVector(
        Vectors[Lane % BlockSize],
        createSequentialMask(Lane / BlockSize * BlockSize, BlockSize, 0));
    Value *Address = emitAddress(Id, To);
    emitMaskedStore(Id, Subvector, Address,
                    getDomainMask(Id, getCoordinates(To, RowAxis, BlockSize)));
  }
}

} // namespace tessera
