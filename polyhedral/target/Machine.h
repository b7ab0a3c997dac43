// The model of the processor that a function is compiled for.
#ifndef TESSERA_TARGET_MACHINE_H
#define TESSERA_TARGET_MACHINE_H

#include "polyhedral/Options.h"
#include "polyhedral/model/Statement.h"

namespace llvm {
class Function;
class TargetLibraryInfo;
class TargetTransformInfo;
} // namespace llvm

namespace tessera {

struct Machine {
  /// The costs of operations, on vectors of up to `CompilerVectorBits`.
  const llvm::TargetTransformInfo *Costs = nullptr;
  /// The functions of the C library and of `-fveclib`.
  const llvm::TargetLibraryInfo *Libraries = nullptr;
  /// The vector width of LLVM's vectorizers, which compile the source's loops.
  int64_t CompilerVectorBits = 128;
  int64_t VectorBits = 128;
  int64_t VectorRegisterCount = 16;
  /// The latency of a multiply-add, in cycles.
  int64_t FmaLatency = 4;
  /// Vector multiply-adds issued per cycle.
  int64_t FmaThroughput = 2;
  /// Whether a multiply-add is one instruction, with no temporary register.
  bool HasFma = false;
  /// Whether the function's own target lacks that instruction, and a caller
  /// that inlines the function may have it.
  bool FusionDependsOnCaller = false;
  /// Whether LLVM vectorizes ordered floating-point reductions.
  bool VectorizesOrderedReductions = false;
  /// Whether a masked load or store costs no more than an unmasked one.
  bool HasMaskRegisters = false;
  /// The dot products that vector instructions support, and those that AMX
  /// supports.
  llvm::SmallVector<DotKind, 4> VectorDotKinds;
  llvm::SmallVector<DotKind, 4> AMXDotKinds;
  /// Whether the dot product of 16-bit pairs also adds to the accumulator.
  bool HasAccumulatingPairDot = false;
  /// Whether plans should use AMX.
  bool UsesAMX = false;
  /// The target features that a kernel needs beyond those of its caller.
  llvm::SmallVector<llvm::StringRef, 4> AddedFeatures;
  int64_t L1Bytes = 32 << 10;
  int64_t L1Ways = 8;
  int64_t L2Bytes = 512 << 10;
  int64_t L2Ways = 8;
};

/// Returns the machines that get a kernel, best first and the target of `F`
/// last. Uses the target attributes of `F` and never the host, so that an
/// object does not depend on the build machine.
std::vector<Machine> getTargetMachines(const llvm::Function &F,
                                       const llvm::TargetTransformInfo &Costs,
                                       const Options &Opts);

} // namespace tessera

#endif
