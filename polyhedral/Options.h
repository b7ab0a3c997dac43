// The middle-end options that command-line flags set.
#ifndef TESSERA_OPTIONS_H
#define TESSERA_OPTIONS_H

#include <cstdint>
#include <string>
#include <vector>

namespace tessera {

enum class Allocator : uint8_t { Pool, AlignedAlloc, Malloc, Custom };
enum class Scheduling : uint8_t { Static, Dynamic, Guided, Runtime };

/// The stages whose results `-fpolly-dump` prints.
enum class Stage : uint8_t {
  Metadata,
  Model,
  Dependences,
  Costs,
  Rejections,
  Decisions,
  Plan,
  Kernel
};

/// One level of tiles. A size of zero leaves the choice to the planner.
struct TileLevel {
  bool Enabled = true;
  std::vector<int64_t> Sizes;
  int64_t DefaultSize = 0;
  bool IsolateComplete = true;

  bool hasRequestedSizes() const { return DefaultSize || !Sizes.empty(); }
  /// Returns the tile size that flags set for the loop at `Level`, or
  /// `Fallback`.
  int64_t getSize(size_t Level, int64_t Fallback) const {
    int64_t Size = Level < Sizes.size() ? Sizes[Level] : DefaultSize;
    return Size ? Size : Fallback;
  }
};

/// Zero selects the machine model's value.
struct MachineOverrides {
  int64_t L1Size = 0;
  int64_t L2Size = 0;
  int64_t L1Associativity = 0;
  int64_t L2Associativity = 0;
  int64_t VectorBits = 0;
  int64_t FmaLatency = 0;
  int64_t FmaThroughput = 0;
};

struct Options {
  /// `-fpolly`
  bool Automatic = false;
  bool HonourDirectives = true;
  bool IgnoreDependences = false;
  /// Take the best plan, and run it at every size, whatever its estimate.
  bool ProcessUnprofitable = false;

  TileLevel FirstLevel;
  TileLevel SecondLevel;
  TileLevel RegisterLevel;
  int64_t CompleteTileDims = 0;

  bool PackAutomatically = true;
  bool PackMatrixProducts = true;
  bool PackTensors = true;
  int64_t MaxStackBytes = 16384;
  Allocator HeapAllocator = Allocator::Pool;
  MachineOverrides Machine;
  /// Also build kernels for newer x86-64 levels, and choose at run time.
  bool Dispatch = false;

  bool Parallel = false;
  int64_t ThreadCount = 0;
  Scheduling Schedule = Scheduling::Static;
  int64_t ChunkSize = 0;

  /// Regular expressions, already validated.
  std::vector<std::string> OnlyFunctions;
  std::vector<std::string> IgnoredFunctions;

  bool PrintLoops = false;
  /// Rebuild each plan from its printed decisions.
  bool ReplayDecisions = false;
  bool Report = false;
  std::vector<Stage> Dumps;

  /// `-ffreestanding`
  bool Freestanding = false;
  /// Whether sanitizers or coverage instrument the loops.
  bool Instrumented = false;
  /// `-flto=full`, whose link inlines after this compile has lowered the
  /// module.
  bool InlinesAtLink = false;

  /// Whether kernels can allocate heap memory.
  bool hasHeap() const {
    return !Freestanding || HeapAllocator == Allocator::Custom;
  }
};

} // namespace tessera

#endif
