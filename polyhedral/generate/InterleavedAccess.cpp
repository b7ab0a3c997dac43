// Interleaved accesses: vector loads and stores with a small constant stride,
// as for complex numbers or pixels.
#include "polyhedral/cost/LoopNestInfo.h"
#include "polyhedral/generate/Widener.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace tessera {

/// Inserts `Stride - 1` zeros after each lane of `V`.
static Value *interleaveWithZeros(IRBuilder<> &B, Value *V, int64_t Stride) {
  auto Lanes =
      static_cast<int>(cast<FixedVectorType>(V->getType())->getNumElements());
  SmallVector<int> ShuffleMask(Lanes * Stride, Lanes);
  for (int Lane = 0; Lane < Lanes; ++Lane)
    ShuffleMask[Lane * Stride] = Lane;
  return B.CreateShuffleVector(V, Constant::getNullValue(V->getType()),
                               ShuffleMask);
}

int64_t Widener::getInterleaveFactor(OpId Id) {
  for (int64_t Stride = 2; Stride <= std::min(MaxInterleaveFactor, Width);
       ++Stride)
    if (hasStride(Id, LaneAxis, Stride))
      return Stride;
  return 0;
}

/// Loads contiguous vectors and shuffles out the lanes, if the stride is small.
/// The gaps between lanes belong to the same object, so they are
/// dereferenceable.
Value *Widener::loadInterleaved(OpId Id, const Point &At, Value *Active) {
  int64_t Stride = getInterleaveFactor(Id);
  if (!Stride || (Active && !F.Target.HasMaskRegisters))
    return nullptr;
  Value *Start = emitAddress(Id, At);
  if (Active)
    return B.CreateShuffleVector(
        emitMaskedLoad(Id,
                       FixedVectorType::get(getMemoryType(Id), Width * Stride),
                       Start, interleaveWithZeros(B, Active, Stride)),
        createStrideMask(0, Stride, Width));
  // The last vector overlaps the previous one, so that it ends at the last
  // lane.
  int64_t Overlap = Stride - 1;
  SmallVector<Value *> Vectors;
  for (int64_t Part = 0; Part < Stride; ++Part)
    Vectors.push_back(emitMaskedLoad(
        Id, FixedVectorType::get(getMemoryType(Id), Width),
        B.CreateConstGEP1_64(getMemoryType(Id), Start,
                             Part * Width - (Part == Overlap ? Overlap : 0)),
        nullptr));
  SmallVector<int, 16> ShuffleMask = createStrideMask(0, Stride, Width);
  for (int &Index : ShuffleMask)
    if (Index >= Overlap * Width)
      Index += static_cast<int>(Overlap);
  return B.CreateShuffleVector(concatenateVectors(B, Vectors), ShuffleMask);
}

void Widener::storeInterleaved(OpId Id, const Point &At, Value *V,
                               const Mask &M) {
  int64_t Stride = getInterleaveFactor(Id);
  Value *Active = M.Vector ? M.Vector : B.CreateVectorSplat(Width, B.getTrue());
  emitMaskedStore(Id, interleaveWithZeros(B, V, Stride), emitAddress(Id, At),
                  {M.Scalar, interleaveWithZeros(B, Active, Stride)});
}

} // namespace tessera
