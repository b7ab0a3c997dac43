#include "clang-ext/driver/FlagTable.h"
#include "clang-ext/Diagnostics.h"
#include "polyhedral/directives/Format.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tessera {

static FlagValue onOrOff(bool &Target) {
  return {"", "'true' or 'false'", [&](StringRef Text) {
            Target = Text == "1" || Text.equals_insensitive("true");
            return Target || Text == "0" || Text.equals_insensitive("false");
          }};
}

static bool parseNumber(StringRef Text, int64_t Least, int64_t Most,
                        int64_t &Number) {
  return to_integer(Text, Number, 10) && Number >= Least && Number <= Most;
}

static FlagValue number(int64_t &Target, int64_t Least, int64_t Most) {
  return {"<n>", formatv("an integer from {0} to {1}", Least, Most),
          [=, &Target](StringRef Text) {
            return parseNumber(Text, Least, Most, Target);
          }};
}

/// Polly's builds write -1 for "ask the target".
static FlagValue machineFigure(int64_t &Target, int64_t Least, int64_t Most) {
  FlagValue Value = number(Target, Least, Most);
  Value.Store = [&Target, Store = Value.Store](StringRef Text) {
    Target = 0;
    return Text == "-1" || Text == "0" || Store(Text);
  };
  return Value;
}

static FlagValue vectorWidth(int64_t &Target) {
  FlagValue Value = machineFigure(Target, 64, 2048);
  Value.Expected = "a power of two from 64 to 2048";
  Value.Store = [&Target, Store = Value.Store](StringRef Text) {
    return Store(Text) && (Target == 0 || isPowerOf2_64(Target));
  };
  return Value;
}

static FlagValue sizes(std::vector<int64_t> &Target, int64_t Most) {
  return {"<n,...>",
          formatv("integers from 1 to {0}, separated by commas", Most),
          [=, &Target](StringRef Text) {
            Target.clear();
            SmallVector<StringRef> Sizes;
            Text.split(Sizes, ',');
            return all_of(Sizes, [&](StringRef Size) {
              return parseNumber(Size, 1, Most, Target.emplace_back());
            });
          }};
}

/// `Take` gets the position of the value in `Words`.
static FlagValue choice(const std::vector<StringRef> &Words,
                        const std::function<void(uint8_t)> &Take) {
  return {"<" + join(Words, "|") + ">", formatAlternatives(Words),
          [=](StringRef Text) {
            auto Found = find(Words, Text);
            if (Found != Words.end())
              Take(Found - Words.begin());
            return Found != Words.end();
          },
          Words};
}

static FlagValue patterns(std::vector<std::string> &Target) {
  return {"<regex,...>", "regular expressions, separated by commas",
          [&](StringRef Text) {
            SmallVector<StringRef> Patterns;
            Text.split(Patterns, ',');
            Target.insert(Target.end(), Patterns.begin(), Patterns.end());
            return all_of(Patterns, [](StringRef Pattern) {
              return Regex(Pattern).isValid();
            });
          }};
}

std::vector<Flag> createFlagTable(Options &Opts) {
  constexpr int64_t MostRegisterTile = 64;
  TileLevel &First = Opts.FirstLevel;
  TileLevel &Second = Opts.SecondLevel;
  TileLevel &Register = Opts.RegisterLevel;
  MachineOverrides &Machine = Opts.Machine;
  return {
      {"polly", onOrOff(Opts.Automatic),
       "Find loop nests and optimize them without directives"},
      {"polly-pragma-based-opts", onOrOff(Opts.HonourDirectives),
       "Honour directives (default)"},
      {"polly-pragma-ignore-depcheck", onOrOff(Opts.IgnoreDependences),
       "Treat every directive as 'unchecked'"},

      {"polly-tiling", onOrOff(First.Enabled), "Tile automatically (default)"},
      {"polly-tile-sizes", sizes(First.Sizes, limit::TileSize),
       "Tile sizes, outermost loop first"},
      {"polly-default-tile-size", number(First.DefaultSize, 1, limit::TileSize),
       "Tile size of the loops that the list leaves out"},
      {"polly-2nd-level-tiling", onOrOff(Second.Enabled),
       "Allow a second level of tiles (default)"},
      {"polly-2nd-level-tile-sizes", sizes(Second.Sizes, limit::TileSize),
       "Second-level tile sizes"},
      {"polly-2nd-level-default-tile-size",
       number(Second.DefaultSize, 1, limit::TileSize),
       "Second-level size of the loops that the list leaves out"},
      {"polly-register-tiling", onOrOff(Register.Enabled),
       "Unroll and vectorize inside the innermost tile (default)"},
      {"polly-register-tile-sizes", sizes(Register.Sizes, MostRegisterTile),
       "Register tile sizes"},
      {"polly-register-tiling-default-tile-size",
       number(Register.DefaultSize, 1, MostRegisterTile),
       "Register tile size of the loops that the list leaves out"},

      {"polly-isolate-complete-tiles", onOrOff(First.IsolateComplete),
       "Give complete tiles their own code (default)"},
      {"polly-isolate-complete-tiles-2nd-level",
       onOrOff(Second.IsolateComplete),
       "Give complete second-level tiles their own code (default)"},
      {"polly-isolate-complete-register-tiles",
       onOrOff(Register.IsolateComplete),
       "Give complete register tiles their own code (default)"},
      {"polly-isolate-complete-tile-dims",
       number(Opts.CompleteTileDims, 0, limit::ClauseArguments),
       "A tile is complete when its <n> innermost dimensions are; 0 means all"},

      {"polly-pattern-matching-based-opts", onOrOff(Opts.PackAutomatically),
       "Pack arrays automatically (default)"},
      {"polly-matmul-opt", onOrOff(Opts.PackMatrixProducts),
       "Pack the operands of matrix products (default)"},
      {"polly-tc-opt", onOrOff(Opts.PackTensors),
       "Pack the operands of tensor contractions (default)"},
      {"polly-pattern-matching-max-stack-array-size",
       number(Opts.MaxStackBytes, -1, INT64_MAX),
       "Packed buffers over <n> bytes go on the heap; -1 means none"},
      {"polly-allocator",
       choice({"pool", "aligned-alloc", "malloc", "custom"},
              [&](uint8_t Index) { Opts.HeapAllocator = Allocator{Index}; }),
       "Where heap buffers come from"},

      {"polly-target-1st-cache-level-size",
       machineFigure(Machine.L1Size, 1, INT32_MAX),
       "Bytes in the first-level data cache"},
      {"polly-target-2nd-cache-level-size",
       machineFigure(Machine.L2Size, 1, INT32_MAX),
       "Bytes in the second-level cache"},
      {"polly-target-1st-cache-level-associativity",
       machineFigure(Machine.L1Associativity, 1, 1024),
       "Ways of the first-level data cache"},
      {"polly-target-2nd-cache-level-associativity",
       machineFigure(Machine.L2Associativity, 1, 1024),
       "Ways of the second-level cache"},
      {"polly-target-vector-register-bitwidth", vectorWidth(Machine.VectorBits),
       "Bits in a vector register"},
      {"polly-target-latency-vector-fma",
       machineFigure(Machine.FmaLatency, 1, 64),
       "Cycles that a vector multiply-add takes"},
      {"polly-target-throughput-vector-fma",
       machineFigure(Machine.FmaThroughput, 1, 64),
       "Vector multiply-adds that start in each cycle"},
      {"polly-dispatch", onOrOff(Opts.Dispatch),
       "Also build kernels for newer x86-64 levels and choose at run time"},

      {"polly-parallel", onOrOff(Opts.Parallel),
       "Run large nests on several threads"},
      {"polly-num-threads", number(Opts.ThreadCount, 0, INT32_MAX),
       "Number of threads; 0 means OMP_NUM_THREADS or all processors"},
      {"polly-scheduling",
       choice({"static", "dynamic", "guided", "runtime"},
              [&](uint8_t Index) { Opts.Schedule = Scheduling{Index}; }),
       "How threads share iterations"},
      {"polly-scheduling-chunksize", number(Opts.ChunkSize, 1, INT32_MAX),
       "Iterations that a thread takes at a time"},

      {"polly-only-func", patterns(Opts.OnlyFunctions),
       "Optimize automatically only in the functions that match"},
      {"polly-ignore-func", patterns(Opts.IgnoredFunctions),
       "Do not optimize automatically in the functions that match"},
      {"polly-print-ast", onOrOff(Opts.PrintLoops),
       "Print the generated loops as C"},
      {"polly-dump",
       choice({"metadata", "model", "dependences", "costs", "rejections",
               "decisions", "plan", "kernel"},
              [&](uint8_t Index) { Opts.Dumps.push_back(Stage{Index}); }),
       "Print a stage's result"},
      {"polly-ignore-cost-model", onOrOff(Opts.ProcessUnprofitable),
       "Transform nests and sizes that are estimated not to gain"},
      {"polly-replay-decisions", onOrOff(Opts.ReplayDecisions),
       "Rebuild each plan from its printed decisions, to test them"},
      {"polly-report", onOrOff(Opts.Report),
       "Say what was done to each nest, or why not"},
  };
}

} // namespace tessera
