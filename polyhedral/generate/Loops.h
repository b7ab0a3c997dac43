// Emits IR for loops and branches.
#ifndef TESSERA_GENERATE_LOOPS_H
#define TESSERA_GENERATE_LOOPS_H

#include "polyhedral/generate/CodeGenContext.h"

namespace tessera {

/// The blocks of a parallel loop, to be outlined into a function of `Inputs`:
/// the first and the last iteration of a chunk, the thread index, and the
/// thread's pipeline stage.
struct Worker {
  std::vector<llvm::BasicBlock *> Blocks;
  llvm::SmallVector<llvm::Value *, 4> Inputs;
  ParallelSchedule Schedule = ParallelSchedule::Block;
};

std::vector<Worker> emitLoops(CodeGenContext &F, const Block &Nodes);

/// Whether `Nodes` leaves a loop for LLVM to vectorize or unroll.
bool containsScalarLoop(const Block &Nodes);

} // namespace tessera

#endif
