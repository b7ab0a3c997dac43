// Predictive commoning of loads that read one row at nearby offsets, as in a
// stencil. A loop along the row loads only the vector at the highest offset,
// and shuffles the others out of it and the previous iteration's vector.

#ifndef TESSERA_GENERATE_PREDICTIVECOMMONING_H
#define TESSERA_GENERATE_PREDICTIVECOMMONING_H

#include "polyhedral/generate/Widener.h"

namespace tessera {

class PredictiveCommoning {
public:
  /// Construct this at the loop's first iteration, where `Stmt` is known to
  /// execute.
  PredictiveCommoning(CodeGenContext &F, const VectorStatement &Stmt);

  /// Sets the values of the loads in `Body`. Call it once in each iteration.
  void forwardLoads(Widener &Body);

private:
  struct Load {
    OpId Id;
    Widener::Point At;
    int64_t Offset;
  };
  struct LoadGroup {
    /// Sorted by ascending offset.
    std::vector<Load> Loads;
    llvm::AllocaInst *Previous = nullptr;
  };

  CodeGenContext &F;
  int Width;
  std::vector<LoadGroup> Groups;
};

} // namespace tessera

#endif
