// A loop whose iterations run in vector lanes, and the decisions about it.
#ifndef TESSERA_SPMD_PLAN_H
#define TESSERA_SPMD_PLAN_H

#include "polyhedral/spmd/Disjointness.h"
#include "polyhedral/spmd/Interleaving.h"
#include "polyhedral/target/Machine.h"
#include <cmath>

namespace tessera::spmd {

struct Estimate {
  /// The number of iterations in a group. It may span several registers.
  unsigned Width = 0;
  /// For one iteration as Clang compiles it.
  double ScalarCycles = 0;
  double GroupCycles = 0;
  /// For the inspector, and for calling the kernel.
  double SetupCycles = 0;
  /// The bits of a mask's lane. Without mask registers, LLVM would pack and
  /// unpack a vector of bits at each block.
  unsigned MaskBits = 1;

  double getSpeedup() const { return ScalarCycles * Width / GroupCycles; }
  /// With a share of the setup. The loops that matter are longer than typical.
  double getIterationCycles(double TripCount) const {
    return GroupCycles / Width + SetupCycles / (4 * TripCount);
  }
  /// For a speedup above 1, with a margin for the estimates' errors.
  int64_t getMinTripCount() const {
    return static_cast<int64_t>(std::ceil(
        std::max(1.6 * (SetupCycles + GroupCycles) / ScalarCycles,
                 2 * SetupCycles / (ScalarCycles - GroupCycles / Width))));
  }
};

struct Plan {
  /// Throws a RejectReason if the loop cannot run in lanes.
  Plan(Loop &L, llvm::ScalarEvolution &SE, const Machine &Target,
       llvm::FunctionAnalysisManager &FAM);

  const Machine &Target;
  CountedLoop Source;
  Iteration It;
  DisjointObjects Disjoint;
  Divergence Shapes;
  Footprints Arrays;
  Tail Sequential;
  StoreGroups Interleaved;
  Estimate Cost;
  /// The kernel runs from this trip count.
  int64_t MinTripCount = 1;
  /// A group with fewer active lanes is slower than the original loop.
  int64_t MinLaneCount = 1;
  /// If set, the kernel runs only while this trip count of an inner loop, in
  /// the enclosing function, is at most `MaxRowLength`.
  const llvm::SCEV *RowLength = nullptr;
  int64_t MaxRowLength = 0;
};

} // namespace tessera::spmd

#endif
