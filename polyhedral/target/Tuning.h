// The parameters of the cost model and of the strategies. Costs are in cycles,
// and typical of cores of the last decade. `utils/benchmark calibrate` checks
// them.
#ifndef TESSERA_TARGET_TUNING_H
#define TESSERA_TARGET_TUNING_H

#include <cstddef>
#include <cstdint>

namespace tessera::tuning {

// Operations, where TargetTransformInfo has no usable cost.

constexpr double LoadCycles = 0.5;
constexpr double StoreCycles = 1;
constexpr double ShuffleCycles = 0.5;
/// The latency from a store to a load of the same element.
constexpr double StoreForwardingCycles = 8;
constexpr double IntegerDivideCycles = 5;
/// The target's costs below AVX-512 are those of the first processors with each
/// instruction set, whose dividers were several times slower than this.
constexpr double MaxDivideCyclesPer128Bits = 4.5;
constexpr double DivideLatency = 14;
constexpr double CallCycles = 20;
/// What a mask adds to a load or a store, without mask registers.
constexpr double MaskedLoadCycles = 1;
constexpr double MaskedStoreCycles = 5;
/// A masked access to one 8 or 16-bit lane, which is then a branch.
constexpr double ScalarizedLaneCycles = 2;
/// Over the dot products of vector instructions.
constexpr double AMXSpeedup = 4;

// The core.

/// The operations that start in one cycle.
constexpr double IssueWidth = 4;
/// The operations in flight, within which short recurrences overlap.
constexpr double ReorderWindow = 200;
/// The share of their time that two resources do not overlap.
constexpr double SerialShare = 0.2;
constexpr double LoopIterationCycles = 0.5;
constexpr double LoopEntryCycles = 3;

// Memory.

constexpr int64_t CacheLineBytes = 64;
/// Addresses that differ by a multiple of this share a set of the L1 cache.
constexpr int64_t L1WayBytes = 4096;
/// The share of a cache that a working set can fill without conflicts.
constexpr double UsableCacheShare = 0.75;
constexpr double L2BytesPerCycle = 32;
constexpr double MemoryBytesPerCycle = 10;
/// The processor prefetches along at most this many runs at a time, of at least
/// this size.
constexpr double MaxPrefetchedRuns = 32;
constexpr double MinPrefetchedBytes = 256;
constexpr double UnprefetchedSlowdown = 2.5;
/// The copy of one element into or out of a transposed buffer.
constexpr double TransposeCycles = 0.7;
/// Partial blocks double that cost at this trip count.
constexpr double ShortTransposeTripCount = 36;

// What LLVM makes of the source.

/// It unrolls a loop of at most this many iterations.
constexpr int64_t MaxFullUnrollCount = 16;
/// It loads whole vectors and shuffles them up to this stride, in elements.
constexpr int64_t MaxCompilerInterleaveFactor = 8;
/// The checks, the entry and the exit of a loop that it has vectorized.
constexpr double VectorLoopEntryCycles = 8;

// What a kernel costs before its first iteration.

constexpr double KernelCallCycles = 100;
constexpr double ArrayCheckCycles = 12;
constexpr double RowCheckCycles = 8;
constexpr double BufferCycles = 100;
constexpr double AMXSetupCycles = 2000;
/// The bounds and the variants of the blocks of a factorization.
constexpr double BlockedEntryCycles = 1000;
/// The cost of a partial step of skewed rows, relative to a complete one.
constexpr double SkewedPartialSlowdown = 3;
/// What masks and spilled registers add to each step of such a tile.
constexpr double PartialStepSlowdown = 0.5;
/// The test of one row in a step of a partial tile along a diagonal.
constexpr double DiagonalRowCycles = 4;
/// The bounds, the branches and the masks of one partial register tile.
constexpr double PartialTileCycles = 12;

// Register tiles.

constexpr int64_t MaxTileRows = 8;
/// Limits the size of the unrolled body, and so the compile time.
constexpr int64_t MaxTileInstructions = 400;
/// Outside the innermost loop, a tile's elements may be copied one by one. Only
/// vectors of 8 or 16-bit lanes have enough elements for that to be slow to
/// compile.
constexpr int64_t MaxNarrowPoints = 256;

/// What each instruction adds to the score of a tile without a sequential loop.
constexpr double StreamingInstructionPenalty = 0.001;
/// The register tiles that a strategy offers. Each may cost a legality check.
constexpr size_t MaxTileCandidates = 3;

// The search.

/// The trip counts at which candidates are compared.
constexpr int64_t MediumTripCount = 64;
constexpr int64_t LargeTripCount = 1024;
/// Large problems take most of the time.
constexpr double LargeSizeWeight = 0.8;
/// The trip count of a loop over a window with unknown bounds.
constexpr int64_t WindowTripCount = 6;
/// An estimate below this is too close to call.
constexpr double MinSpeedup = 1.4;
/// The same where both run the same instructions, so that their errors cancel.
constexpr double MinTrafficSpeedup = 1.1;
/// The same where a kernel may slow other loops down: see `leaksStaticPointer`.
constexpr double MinLeakingSpeedup = 2.5;
/// The least estimate at the large size, as no check bounds sizes from above.
constexpr double MinLargeSpeedup = 0.98;
/// A kernel runs from the size at which its estimate reaches this.
constexpr double BreakEvenSpeedup = 1.25;
/// Where only the kernel's entry is costed: its largest share of the time.
constexpr double MaxEntryShare = 0.1;
/// What each earlier strategy, and each earlier candidate of its own, adds to a
/// candidate's score. Estimates this close say less than the order does.
constexpr double CandidateOrderPenalty = 0.06;
/// The extra loops and passes of a plan for each body, over one for them all.
constexpr double DecompositionPenalty = 1.1;

// Contractions.

/// The assumed trip count of a short loop with unknown bounds.
constexpr int64_t ShortTripCount = 16;
/// The maximum size of the panels of one row block.
constexpr int64_t RowBlockBytes = 1 << 20;
constexpr int64_t MaxPartialSumBytes = 4 << 20;
constexpr int64_t MinBatchCount = 8;
/// Up to this many rows make too few register tiles for many threads.
constexpr int64_t MaxRowsForColumnSplit = 256;
/// Distributing a loop expands its private arrays over a strip of this many
/// iterations, which pays for packing the other operand in whole register
/// tiles.
constexpr int64_t ScratchStripRows = 192;

// Outer-loop vectorization.

/// The elements that a transpose writes consecutively. What it reads for them
/// stays in the cache for the next rows.
constexpr int64_t TransposeBlockSize = 512;
/// The rows that a sum over a stream reads side by side. The processor
/// prefetches along each, if they are few.
constexpr int64_t StreamedRows = 8;
/// The steps of a sweep whose transposed copies fit the first-level cache.
constexpr int64_t CopiedSteps = 64;
/// A loop that is shorter reads a copy too seldom to pay for it.
constexpr int64_t MinRereads = 8;
/// In a smaller triangle, too many of a transpose's squares are partial.
constexpr int64_t MinTriangleIterations = 1 << 14;

// Factorizations.

/// A multiple of the sides of the register tiles that suit common targets, and
/// small enough that little work stays inside a block.
constexpr int64_t FactorizationBlockSize = 48;
constexpr int64_t ColumnBlockVectors = 4;

// Stencils and streams.

/// How far the last step of a block trails behind its first.
constexpr int64_t LagInRows = 96;
constexpr int64_t LagInPlanes = 8;
/// The longest row of a block in three dimensions.
constexpr int64_t TimeTileRowVectors = 32;
/// The most rows of a stencil's block that share their loads.
constexpr int64_t MaxJammedRows = 4;
/// From this many vectors on, the epilogue of a row costs too little.
constexpr int64_t LongRowVectors = 4;
/// A strip of long rows fits the L2 cache, and fills two vectors.
constexpr int64_t FusedStripRows = 16;
/// In a row of fewer vectors, an extra vector costs more than alignment saves.
constexpr int64_t MinVectorsToAlign = 8;
/// The hardware prefetcher handles fewer rows than this.
constexpr int64_t MinPrefetchRows = 4;
/// More pending values would spill registers.
constexpr size_t MaxPendingStores = 8;

// Tables.

/// What the addresses of skewed scalar rows add to each iteration.
constexpr double SkewedAddressCycles = 0.7;
/// What the shuffles between skewed rows multiply the operations by.
constexpr double WavefrontShuffleSlowdown = 1.2;
/// More rows than this compete for the cache's sets.
constexpr int64_t MaxWavefrontRows = 16;
/// Their latencies overlap.
constexpr int64_t MaxWavefrontVectors = 4;
constexpr int64_t MinWavefrontLanes = 4;
/// A longer body does not fit the registers, and takes long to compile.
constexpr size_t MaxWavefrontOperations = 96;
/// On a small table the processor overlaps the rows of a short recurrence by
/// itself, and predicts the branches that LLVM makes of integer selects.
constexpr int64_t MinIterationsForShortRecurrence = 1 << 16;
constexpr int64_t MinSkewedRows = 4;
constexpr int64_t MaxSkew = 3;
constexpr int64_t SplitStripRows = 16;

// Threads.

/// Fewer iterations take less time than waking a team of threads.
constexpr int64_t MinParallelIterations = 1 << 21;
/// The block that one thread takes.
constexpr int64_t PipelineBlockRows = 64;
constexpr int64_t PipelineBlockColumns = 1024;
/// The same for a strip of fused passes.
constexpr int64_t FusedPipelineColumns = 512;

// Iterations in lanes (spmd/).

/// For a loop whose trip count is unknown.
constexpr double TypicalLaneTripCount = 32;
/// The trip count of a group's longest lane, over that of an average one.
constexpr double DivergentTripFactor = 1.5;
constexpr double GatherLaneCycles = 0.8;
constexpr double MaxLaneStreams = 20;
constexpr double GatherLatency = 30;
constexpr double ScatterLaneCycles = 1.2;
/// Moving a lane between a vector and a scalar or memory.
constexpr double InsertedLaneCycles = 1.2;
/// What a call of the library costs in a lane, over one in scalar code.
constexpr double LaneCallCycles = 4;
/// The test for uncertain lanes waits for the result, and often mispredicts.
constexpr double VectorMathLatency = 30;
constexpr double LaneGroupCycles = 3;
/// The share of the groups in which a search finds a better value.
constexpr double SearchUpdateShare = 0.3;
constexpr double MinWideningGain = 1.15;
constexpr double MinPrivateWideningGain = 1.6;
/// A longer body has enough independent instructions with one register.
constexpr size_t MaxWidenedInstructions = 400;
/// What remains of a block's cycles after LLVM's SLP vectorizer.
constexpr double SLPCycleShare = 0.65;
/// The estimates for straight-line code are closer than those for nests.
constexpr double MinSingleLoopSpeedup = 1.2;
constexpr double MinLaneSpeedup = 1.5;
/// Over what the inner loops gain by themselves.
constexpr double MinOuterLoopGain = 1.1;
/// For a second kernel that runs only where the inner loops are short.
constexpr double MinShortRowSpeedup = 2;
/// For gathers in a divergent loop, as in a binary search.
constexpr int64_t MinGatherTripCount = 128;
constexpr unsigned MinLaneTripCount = 6;
/// For each lane, up to `MinLeakingSpeedup`.
constexpr double MinLeakingLaneSpeedup = 0.3;
/// A kernel gives up once nearly empty groups have cost this many iterations
/// of their divergent loops.
constexpr int64_t MaxWastedIterations = 1024;
/// For the copies of arrays that the lanes of a group have.
constexpr int64_t MaxLaneBufferBytes = int64_t{16} << 20;

// Directives.

/// Below this iteration count, packing and register tiling are not profitable.
constexpr int64_t MinPackedIterations = 256;
/// Each candidate costs a legality check.
constexpr size_t MaxDirectedTileCandidates = 4;
/// Directives that are estimated to be this much slower get a warning.
constexpr double MaxDirectedSlowdown = 4;

} // namespace tessera::tuning

#endif
