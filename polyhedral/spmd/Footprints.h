// Groups the accesses of an iteration into arrays, and bounds their addresses.
#ifndef TESSERA_SPMD_FOOTPRINTS_H
#define TESSERA_SPMD_FOOTPRINTS_H

#include "polyhedral/spmd/Divergence.h"

namespace tessera::spmd {

/// The bytes that an access touches in the first iteration, each time control
/// reaches `Anchor`.
struct Extent {
  llvm::Instruction *Anchor = nullptr;
  /// 64-bit expressions. `Begin` is an address, or an offset in a row.
  const llvm::SCEV *Begin = nullptr;
  const llvm::SCEV *Size = nullptr;
};

/// An extent that may have gaps for other iterations, as a column has.
struct Sweep : Extent {
  /// Its first contiguous part. The others are multiples of `CellSteps` away.
  Extent Cell;
  llvm::SmallVector<const llvm::SCEV *, 1> CellSteps;

  llvm::SmallVector<const llvm::SCEV *> getExpressions() const {
    llvm::SmallVector<const llvm::SCEV *> All{Begin, Size, Cell.Begin,
                                              Cell.Size};
    All.append(CellSteps);
    return All;
  }
};

enum class Placement : uint8_t {
  /// Lanes access the program's memory.
  Shared,
  /// Each group of lanes reads it from a transposed copy.
  Packed,
  /// Each iteration writes it before reading it, so each lane has a copy. The
  /// last lane's is copied back.
  Scratch,
  /// A variable of the iteration. Each lane has a copy.
  Local,
};

/// Accesses to one object whose addresses have one stride.
struct Footprint {
  const llvm::Value *Object = nullptr;
  /// The byte stride between iterations. Null if the addresses have no bounds
  /// that the inspector can find, and zero for a row.
  const llvm::SCEV *Stride = nullptr;
  /// If set, each iteration loads the pointer to its own row, with this load.
  llvm::LoadInst *Row = nullptr;
  llvm::SmallVector<llvm::Instruction *> Accesses;
  llvm::SmallVector<Sweep, 1> Extents;
  bool IsWritten = false;
  /// The size of every access, or 0 if they differ.
  uint64_t ElementBytes = 0;
  Placement Where = Placement::Shared;
  /// Whether iterations depend on each other through it, or may.
  bool IsSequential = false;

  bool isBounded() const { return Stride; }
  bool hasBuffer() const { return Where != Placement::Shared; }
  bool isPrivate() const {
    return Where == Placement::Scratch || Where == Placement::Local;
  }
};

class Footprints {
public:
  explicit Footprints(const Divergence &Shapes);

  unsigned getIndex(const llvm::Instruction &Access) const {
    return Indices.at(&Access);
  }
  const Footprint &get(const llvm::Instruction &Access) const {
    return All[getIndex(Access)];
  }
  /// Whether a store to one may alias an access to the other.
  bool mayConflict(unsigned First, unsigned Second) const {
    return Conflicts.contains({First, Second});
  }

  std::vector<Footprint> All;

private:
  void addAccess(llvm::Instruction &Access);
  void findConflicts();
  void choosePlacement(Footprint &Array) const;
  bool isScratch(const Footprint &Array) const;
  bool isWorthPacking(const Footprint &Array) const;
  bool hasLikelyDependence(const Footprint &Array) const;

  const Divergence &Shapes;
  llvm::ScalarEvolution &SE;
  llvm::DenseMap<const llvm::Instruction *, unsigned> Indices;
  llvm::DenseSet<std::pair<unsigned, unsigned>> Conflicts;
};

uint64_t getAccessBytes(const llvm::Instruction &Access);

/// The address of `Access` as a pointer and a constant number of bytes, which
/// is a multiple of its size.
std::pair<const llvm::Value *, int64_t>
splitConstantOffset(const llvm::Instruction &Access);

/// The value of a constant `Stride`, in elements of `Access`.
std::optional<int64_t> getElementStride(const llvm::SCEV *Stride,
                                        const llvm::Instruction &Access);

/// Widens `Covered`, whose anchor is in `L`, to all iterations of `L`, given
/// the number of times that it repeats. Returns false if it is not affine.
bool widenExtent(Extent &Covered, const Loop &L,
                 const llvm::SCEV *BackedgeCount, llvm::ScalarEvolution &SE);

} // namespace tessera::spmd

#endif
