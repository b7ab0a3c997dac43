// Emits a statement's instructions once for each row and vector of its register
// tile. A statement outside a tile has no axes.
#ifndef TESSERA_GENERATE_WIDENER_H
#define TESSERA_GENERATE_WIDENER_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

class Widener {
public:
  /// A coordinate for each axis. On the vector axis, the first lane of a
  /// vector.
  using Point = std::vector<int64_t>;

  Widener(CodeGenContext &F, const VectorStatement &Stmt);
  /// Emits the inputs of the statement's stores. `emit` emits the stores
  /// themselves.
  void emitStoreOperands();
  void emit();
  llvm::Value *emitAddress(OpId Id, const Point &At,
                           llvm::Value *Active = nullptr);
  llvm::Value *getByteStride(OpId Id, unsigned Axis);
  bool hasStride(OpId Id, unsigned Axis, int64_t Elements);
  /// Returns the number of lanes, from 1 to `Width`, after which the first
  /// store is aligned.
  llvm::Value *emitAlignmentPeelCount();
  std::vector<Point> getPoints() const;
  /// Returns a scalar if the operation `Id` is uniform across lanes.
  llvm::Value *getValue(OpId Id, const Point &At);
  llvm::Value *getVector(OpId Id, const Point &At);
  /// Loads one lane, without a mask.
  llvm::Value *loadLane(OpId Id, const Point &At);
  void setValue(OpId Id, const Point &At, llvm::Value *V) {
    Values[{Id, getCanonicalPoint(Id, At)}] = V;
  }

private:
  /// The execution mask of an operation. A null component is all-true.
  struct Mask {
    llvm::Value *Scalar = nullptr;
    llvm::Value *Vector = nullptr;
  };

  Point getCanonicalPoint(OpId Id, Point At) const;

  void evaluate(OpId Id, const Point &At);
  llvm::Value *emitOperation(OpId Id, const Point &At);
  llvm::Value *emitCompute(OpId Id, const Point &At);
  llvm::Value *emitInstruction(const Operation &Op,
                               llvm::ArrayRef<llvm::Value *> Inputs);
  llvm::Value *
  emitVectorInstruction(const Operation &Op,
                        llvm::MutableArrayRef<llvm::Value *> Inputs,
                        llvm::Value *Active);

  bool isVector(OpId Id) const;
  llvm::Type *getWidenedType(OpId Id) const;
  /// Returns the coordinates of `At`, with a vector of `Count` consecutive
  /// values along `AxisIndex`.
  llvm::SmallVector<llvm::Value *>
  getCoordinates(const Point &At, unsigned AxisIndex, int64_t Count);
  llvm::SmallVector<llvm::Value *> getCoordinates(OpId Id, const Point &At);
  /// Returns the conjuncts of the mask of the operation `Id`.
  llvm::ArrayRef<Expr> getMaskConjuncts(OpId Id) const;
  Mask getDomainMask(OpId Id, llvm::ArrayRef<llvm::Value *> Coordinates);
  Mask getMask(OpId Id, const Point &At);
  llvm::Value *combineMask(const Mask &M, int64_t Count);

  // In Accesses.cpp.
  llvm::Value *emitLoad(OpId Id, const Point &At);
  void emitStore(OpId Id, const Point &At);
  /// Returns the address and the type of the accumulator.
  std::pair<llvm::Value *, llvm::Type *> getAccumulator(OpId Id,
                                                        const Point &At);
  llvm::Type *getMemoryType(OpId Id) const;

  llvm::Value *loadIndirect(OpId Id, const Point &At, llvm::Value *Active);
  llvm::Value *emitAddressVector(OpId Id, const Point &At);
  llvm::Value *emitMaskedLoad(OpId Id, llvm::Type *T, llvm::Value *Address,
                              llvm::Value *Active);
  void emitMaskedStore(OpId Id, llvm::Value *V, llvm::Value *Address,
                       const Mask &M);
  llvm::Instruction *addAliasMetadata(OpId Id, llvm::Instruction *Access);
  llvm::Align getAlignment(OpId Id) const;

  // In InactiveLanes.cpp.
  /// The inactive points at which a floating-point value is known to be NaN.
  struct NaNPoints {
    bool AllInactive = false;
    /// The points at which one of these conjuncts of a mask is false.
    llvm::SmallVector<const Expr *, 2> FailedTests;

    bool covers(const Expr &Test) const;
  };
  void findNaNPoints();
  llvm::ArrayRef<OpId> getNaNPropagatingOperands(OpId Id) const;
  /// A tile without vectors branches around its inactive points.
  bool isScalarTile() const { return Width == 1; }
  bool isOwnAccumulator(OpId Id) const;
  llvm::Value *getInactiveBits(llvm::ArrayRef<Expr> Tests, OpId Id,
                               const Point &At, llvm::Type *FloatType);
  /// Replaces `Inputs` at the inactive points with values that raise no
  /// exception.
  void maskOperands(OpId Id, const Point &At,
                    llvm::MutableArrayRef<llvm::Value *> Inputs);
  /// The result `V` of the load `Id`, with NaN where it may be uninitialized.
  llvm::Value *fillUninitialized(OpId Id, const Point &At, llvm::Value *V);
  /// `V`, with a neutral value at the points where nothing reads the
  /// accumulator that the store `Id` writes.
  llvm::Value *fillDeadPoints(OpId Id, const Point &At, llvm::Value *V);

  // In Prefetch.cpp.
  std::optional<unsigned> findRowAxis(OpId Id) const;
  void prefetchNextRows();

  // In InterleavedAccess.cpp.
  /// Returns the element stride between lanes if it is small, and otherwise 0.
  int64_t getInterleaveFactor(OpId Id);
  /// Returns null if the access cannot be emitted as an interleaved load.
  llvm::Value *loadInterleaved(OpId Id, const Point &At, llvm::Value *Active);
  void storeInterleaved(OpId Id, const Point &At, llvm::Value *V,
                        const Mask &M);

  // In Transpose.cpp.
  /// Returns the row axis along which the access `Id` is contiguous, if its
  /// lanes are not.
  std::optional<unsigned> findContiguousRowAxis(OpId Id);
  int64_t getTransposeSize(OpId Id, unsigned RowAxis) const;
  llvm::Value *loadTransposed(OpId Id, const Point &At, unsigned RowAxis);
  void storeTransposed(OpId Id, const Point &At, unsigned RowAxis);

  CodeGenContext &F;
  llvm::IRBuilder<> &B;
  const VectorStatement &Stmt;
  const std::vector<Operation> &Ops;
  /// The index of the last axis, and its vector width, which is 1 for a scalar
  /// tile.
  unsigned LaneAxis;
  int64_t Width;
  /// A predicate that a branch has already tested.
  std::optional<OpId> TestedPredicate;
  /// Indexed by operation.
  std::vector<NaNPoints> NaNs;
  /// Whether the statement updates a minimum or a maximum of sums.
  bool IsExtremumUpdate = false;
  std::map<std::pair<OpId, Point>, llvm::Value *> Values;
};

} // namespace tessera

#endif
