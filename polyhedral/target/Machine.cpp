#include "polyhedral/target/Machine.h"
#include "polyhedral/find/CandidateFilter.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {
namespace {

/// One core's private data caches. LLVM reports the same sizes for every x86.
struct CacheGeometry {
  /// A prefix of the names that `-mtune` accepts.
  StringLiteral Processor;
  int64_t L1KiB;
  int64_t L1Ways;
  int64_t L2KiB;
  int64_t L2Ways;
};

/// The first matching entry is used.
constexpr CacheGeometry KnownCaches[] = {
    {"haswell", 32, 8, 256, 8},
    {"broadwell", 32, 8, 256, 8},
    {"sandybridge", 32, 8, 256, 8},
    {"ivybridge", 32, 8, 256, 8},
    {"skylake-avx512", 32, 8, 1024, 16},
    {"skylake", 32, 8, 256, 4},
    {"cascadelake", 32, 8, 1024, 16},
    {"cooperlake", 32, 8, 1024, 16},
    {"icelake-server", 48, 12, 1280, 20},
    {"icelake-client", 48, 12, 512, 8},
    {"rocketlake", 48, 12, 512, 8},
    {"tigerlake", 48, 12, 1280, 20},
    {"alderlake", 48, 12, 1280, 10},
    {"raptorlake", 48, 12, 2048, 16},
    {"meteorlake", 48, 12, 2048, 16},
    {"sapphirerapids", 48, 12, 2048, 16},
    {"emeraldrapids", 48, 12, 2048, 16},
    {"graniterapids", 48, 12, 2048, 16},
    {"znver4", 32, 8, 1024, 8},
    {"znver5", 48, 12, 1024, 16},
    {"znver", 32, 8, 512, 8},
    {"x86-64-v4", 32, 8, 1024, 16},
    {"neoverse", 64, 4, 1024, 8},
};

/// A dot product that a target feature provides.
struct DotFeature {
  StringLiteral Name;
  DotKind Kind;
  /// The maximum vector width that supports it. Zero for AMX.
  int64_t VectorBits;
};

constexpr DotFeature KnownDots[] = {
    {"sse2", DotKind::SignedPairs, 128},
    {"avx2", DotKind::SignedPairs, 256},
    {"avx512bw", DotKind::SignedPairs, 512},
    {"avxvnni", DotKind::MixedBytes, 256},
    {"avx512vnni", DotKind::MixedBytes, 512},
    {"avx512bf16", DotKind::BFloatPairs, 512},
    {"dotprod", DotKind::SignedBytes, 128},
    {"dotprod", DotKind::UnsignedBytes, 128},
    {"i8mm", DotKind::MixedBytes, 128},
    {"amx-int8", DotKind::MixedBytes, 0},
    {"amx-int8", DotKind::SignedBytes, 0},
    {"amx-int8", DotKind::UnsignedBytes, 0},
    {"amx-bf16", DotKind::BFloatPairs, 0},
};

} // namespace

static bool hasFeature(const Function &F, StringRef Feature) {
  return is_contained(
      split(F.getFnAttribute("target-features").getValueAsString(), ','),
      "+" + Feature.str());
}

static bool hasFma(const Function &F) {
  return hasFeature(F, "fma") || hasFeature(F, "fma4");
}

/// The functions of the module that may inline `F`, directly or not.
static SetVector<const Function *> findInliningCallers(const Function &F) {
  SetVector<const Function *> Callers;
  Callers.insert(&F);
  for (size_t Index = 0; Index < Callers.size(); ++Index)
    for (const User *U : Callers[Index]->users())
      if (const auto *Call = dyn_cast<CallBase>(U); Call && !Call->isNoInline())
        Callers.insert(Call->getFunction());
  return Callers;
}

static Machine buildMachine(const Function &F,
                            const MachineOverrides &Overrides,
                            ArrayRef<StringRef> ExtraFeatures = {}) {
  auto Attribute = [&](StringRef Name) {
    return F.getFnAttribute(Name).getValueAsString();
  };
  auto HasFeature = [&](StringRef Feature) {
    return is_contained(ExtraFeatures, Feature) || hasFeature(F, Feature);
  };

  Machine Result;
  Result.AddedFeatures.assign(ExtraFeatures.begin(), ExtraFeatures.end());
  const Triple &Target = F.getParent()->getTargetTriple();
  if (Target.isX86()) {
    Result.VectorBits = HasFeature("avx512f") ? 512
                        : HasFeature("avx")   ? 256
                                              : 128;
    Result.VectorRegisterCount = HasFeature("avx512f") ? 32 : 16;
    Result.HasFma = hasFma(F) || HasFeature("fma");
    Result.FusionDependsOnCaller = !hasFma(F) &&
                                   !F.hasFnAttribute(Attribute::NoInline) &&
                                   mayUseVectorRegisters(F);
    Result.HasAccumulatingPairDot =
        HasFeature("avx512vnni") ||
        (HasFeature("avxvnni") && !HasFeature("avx512f"));
    Result.HasMaskRegisters = HasFeature("avx512bw");
  } else if (Target.isAArch64()) {
    Result.VectorRegisterCount = 32;
    Result.HasFma = true;
  }
  Result.VectorizesOrderedReductions =
      Target.isAArch64() || (Target.isRISCV() && HasFeature("zve32x"));
  // Ignore the tuning's default preference for narrow vectors, which targets
  // short loops.
  if (int64_t Preferred = 0;
      to_integer(Attribute("prefer-vector-width"), Preferred))
    Result.VectorBits = std::min(Result.VectorBits, Preferred);

  StringRef Tuning = Attribute("tune-cpu");
  if (Tuning.empty() || Tuning == "generic")
    Tuning = Attribute("target-cpu");
  if (HasFeature("avx512f") && (Tuning == "x86-64" || !ExtraFeatures.empty()))
    Tuning = "x86-64-v4";
  if (const CacheGeometry *Known =
          find_if(KnownCaches,
                  [&](const CacheGeometry &C) {
                    return Tuning.starts_with(C.Processor);
                  });
      Known != std::end(KnownCaches)) {
    Result.L1Bytes = Known->L1KiB << 10;
    Result.L1Ways = Known->L1Ways;
    Result.L2Bytes = Known->L2KiB << 10;
    Result.L2Ways = Known->L2Ways;
  }

  for (auto [Field, Override] :
       {std::pair(&Result.L1Bytes, Overrides.L1Size),
        {&Result.L2Bytes, Overrides.L2Size},
        {&Result.L1Ways, Overrides.L1Associativity},
        {&Result.L2Ways, Overrides.L2Associativity},
        {&Result.VectorBits, Overrides.VectorBits},
        {&Result.FmaLatency, Overrides.FmaLatency},
        {&Result.FmaThroughput, Overrides.FmaThroughput}})
    if (Override)
      *Field = Override;
  for (const auto &[Name, Kind, VectorBits] : KnownDots)
    if (HasFeature(Name) && (!VectorBits || Result.VectorBits <= VectorBits) &&
        Result.VectorBits >= 128 &&
        (!Name.starts_with("avx512") || Result.VectorBits == 512 ||
         HasFeature("avx512vl")))
      (VectorBits ? Result.VectorDotKinds : Result.AMXDotKinds).push_back(Kind);
  return Result;
}

std::vector<Machine> getTargetMachines(const Function &F,
                                       const TargetTransformInfo &Costs,
                                       const Options &Opts) {
  Machine Baseline = buildMachine(F, Opts.Machine);
  const Triple &Target = F.getParent()->getTargetTriple();
  std::vector<Machine> Machines;
  if (!Baseline.AMXDotKinds.empty() && Baseline.VectorBits == 512 &&
      Target.isOSLinux() && !Opts.Freestanding)
    Machines.emplace_back(Baseline).UsesAMX = true;
  const std::vector<StringRef> Levels[] = {
      {"avx", "avx2", "avx512f", "avx512vl", "avx512bw", "avx512dq"},
      {"avx", "avx2"}};
  // A caller with a `target` attribute fuses the multiply-adds that it inlines.
  if (Baseline.FusionDependsOnCaller && !Opts.Freestanding) {
    SetVector<const Function *> Callers = findInliningCallers(F);
    for (std::vector<StringRef> Features : Levels) {
      Features.emplace_back("fma");
      if (Callers.remove_if([&](const Function *Caller) {
            return all_of(Features, [&](StringRef Feature) {
              return hasFeature(*Caller, Feature);
            });
          }))
        Machines.push_back(buildMachine(F, Opts.Machine, Features));
    }
  }
  // Dispatch does not add FMA if the function's target lacks it, as that would
  // change rounding.
  if (Opts.Dispatch && Target.isX86())
    for (const std::vector<StringRef> &Features : Levels)
      if (Machine Newer = buildMachine(F, Opts.Machine, Features);
          Newer.VectorBits > Baseline.VectorBits)
        Machines.push_back(Newer);
  Machines.push_back(Baseline);
  for (Machine &Each : Machines) {
    Each.Costs = &Costs;
    Each.CompilerVectorBits = std::max<int64_t>(
        Costs.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector)
            .getFixedValue(),
        64);
  }
  return Machines;
}

} // namespace tessera
