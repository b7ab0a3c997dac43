// Rotating buffers. A pointer that changes in each iteration cannot be an array
// base, but `table[step % 2]` is an ordinary row pointer.
#ifndef TESSERA_FIND_POINTERROTATIONS_H
#define TESSERA_FIND_POINTERROTATIONS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace tessera {

/// Whether `L` swaps or rotates pointers.
bool rotatesPointers(const llvm::Loop &L);

class PointerRotations {
public:
  /// Replaces each pointer that a loop swaps, rotates, or selects by the parity
  /// of an integer with a load from a local table.
  void convertToTables(const llvm::LoopInfo &LI);
  /// Restores the pointers in the original loops, since a load hides the
  /// underlying object from LLVM. Only kernels keep using the tables.
  void restorePointers();

private:
  struct Cycle {
    /// Counts the iterations from zero.
    llvm::PHINode *Step;
    /// In each iteration a pointer takes the value of the next.
    llvm::SmallVector<llvm::LoadInst *, 3> Pointers;
    llvm::SmallVector<llvm::StoreInst *, 3> Starts;
  };

  void convertCycle(const llvm::Loop &L, llvm::ArrayRef<llvm::PHINode *> Phis);
  void convertSelects(const llvm::Loop &L, const llvm::LoopInfo &LI);

  std::vector<Cycle> Cycles;
  std::vector<std::pair<llvm::LoadInst *, llvm::SelectInst *>> ReplacedSelects;
};

} // namespace tessera

#endif
