#include "polyhedral/plan/ArrayMarkers.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

/// Whether `A` and `B` are structurally equal, as when the nest reloads a
/// pointer that the marker's address was computed from.
static bool isSameAddress(const Value *A, const Value *B) {
  const auto *First = dyn_cast<Instruction>(A);
  const auto *Second = dyn_cast<Instruction>(B);
  return A == B ||
         (First && Second && isa<LoadInst, GetElementPtrInst>(First) &&
          First->isSameOperationAs(Second) &&
          std::ranges::equal(First->operand_values(), Second->operand_values(),
                             isSameAddress));
}

/// Whether `Base` points into the object of `Marker`, or is loaded through it.
static bool isReachableFrom(const Value *Base, const ArrayMarker &Marker,
                            const DataLayout &Layout) {
  if (!Marker.ObjectSize)
    return isSameAddress(Base, Marker.Address);
  int64_t Start = 0;
  int64_t Offset = 0;
  const Value *Object =
      GetPointerBaseWithConstantOffset(Marker.Address, Start, Layout);
  if (isSameAddress(GetPointerBaseWithConstantOffset(Base, Offset, Layout),
                    Object))
    return static_cast<uint64_t>(Offset - Start) < Marker.ObjectSize;
  const auto *Load = dyn_cast<LoadInst>(getUnderlyingObject(Base));
  return Load && isReachableFrom(Load->getPointerOperand(), Marker, Layout);
}

std::vector<ArrayId> findArraysForMarker(const Nest &N,
                                         const ArrayMarker &Marker) {
  std::vector<ArrayId> Found;
  for (auto [Id, A] : enumerate(N.Arrays)) {
    if (!A.isProgramMemory() || any_of(N.Arrays, [&](const Array &Other) {
          return Other.Kind == Array::Jagged && Other.PointerArray == Id;
        }))
      continue;
    const Value *Base =
        A.Kind == Array::Jagged ? N.Arrays[A.PointerArray].Base : A.Base;
    // Matching by name finds a pointer that was promoted to a register.
    if (A.Name == Marker.Name ||
        (Base && Marker.Address && isReachableFrom(Base, Marker, *N.Layout)))
      Found.push_back(Id);
  }
  return Found;
}

} // namespace tessera
