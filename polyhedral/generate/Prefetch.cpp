// A narrow tile reads several short rows at once, which the hardware prefetcher
// does not detect as a stream. So each iteration prefetches cache lines of the
// next tile's rows.
#include "polyhedral/cost/LoopNestInfo.h"
#include "polyhedral/generate/Widener.h"

using namespace llvm;

namespace tessera {

/// Returns the only axis that selects the row of the load `Id`, if the
/// enclosing loop iterates along that row.
std::optional<unsigned> Widener::findRowAxis(OpId Id) const {
  const LoweredOp &Load = Stmt.Ops[Id];
  auto VariesWithLoop = [&](const Expr &Subscript) {
    return Subscript.involves(F.InductionVariables.size() - 1);
  };
  if (Ops[Id].Kind != Operation::Load || Ops[Id].Predicate ||
      F.N.Arrays[Ops[Id].Element->Array].Kind != Array::Memory ||
      count(Load.Varies, true) != 1 ||
      !VariesWithLoop(Load.Subscripts.back()) ||
      any_of(drop_end(Load.Subscripts), VariesWithLoop))
    return std::nullopt;
  unsigned Axis = find(Load.Varies, true) - Load.Varies.begin();
  if (Load.Slopes[Axis].empty() || Load.Slopes[Axis].back() ||
      Stmt.Axes[Axis].Extent < tuning::MinPrefetchRows)
    return std::nullopt;
  return Axis;
}

void Widener::prefetchNextRows() {
  // A tile that fills the registers is compute-bound.
  if (2 * std::ssize(getPoints()) > F.Target.VectorRegisterCount ||
      !Stmt.Source->ToOriginal || !Ops.back().writes() ||
      F.N.Arrays[Ops.back().Element->Array].Kind != Array::Registers)
    return;
  for (OpId Id = 0; Id < Ops.size(); ++Id) {
    std::optional<unsigned> Axis = findRowAxis(Id);
    if (!Axis)
      continue;
    // The rows are distributed over the iterations that traverse one cache
    // line.
    int64_t Extent = Stmt.Axes[*Axis].Extent;
    auto Rows = static_cast<int64_t>(PowerOf2Ceil(Extent));
    int64_t Count = divideCeilSigned(Rows * getTypeBytes(Ops[Id].Type),
                                     tuning::CacheLineBytes);
    Value *Stride = getByteStride(Id, *Axis);
    Value *Row = B.CreateAdd(
        B.CreateAnd(B.CreateMul(F.InductionVariables.back(), F.getInt(Count)),
                    Rows - 1),
        F.getInt(Extent));
    Value *Address = B.CreatePtrAdd(emitAddress(Id, Point(Stmt.Axes.size())),
                                    B.CreateMul(Row, Stride));
    for (; Count; --Count, Address = B.CreatePtrAdd(Address, Stride))
      // A data prefetch for reading, into all cache levels.
      B.CreateIntrinsic(Intrinsic::prefetch, {Address->getType()},
                        {Address, B.getInt32(0), B.getInt32(3), B.getInt32(1)});
  }
}

} // namespace tessera
