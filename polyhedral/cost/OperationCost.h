// The throughput and the latency of operations, in cycles.
#ifndef TESSERA_COST_OPERATIONCOST_H
#define TESSERA_COST_OPERATIONCOST_H

#include "polyhedral/cost/LoopNestInfo.h"
#include "polyhedral/target/Machine.h"

namespace tessera {

bool isDivideOrSqrt(const Operation &Op);

/// Returns the reciprocal throughput of `Op`, which is no access, on `Width`
/// lanes in registers of `VectorBits`. Only a kernel has vector math.
double estimateArithmeticCycles(const OperationInfo &Op, int64_t Width,
                                int64_t VectorBits, const Machine &Target,
                                bool IsKernel = false);

/// Returns the reciprocal throughput of a contiguous load or store.
double getAccessCycles(const OperationInfo &Op);

/// Returns the latency of the longest dependence chain between consecutive
/// iterations of `Level`.
double estimateRecurrenceCycles(const LoopNestInfo &Info, unsigned Level,
                                const Machine &Target);

/// Returns the time of a loop iteration from that of each resource.
double combineResources(double Memory, double Arithmetic, double Latency);

} // namespace tessera

#endif
