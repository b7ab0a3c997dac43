#include "polyhedral/Optimizer.h"
#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/generate/Kernel.h"
#include "polyhedral/plan/OrderedReductions.h"
#include "polyhedral/plan/Rerolling.h"
#include "polyhedral/plan/Threads.h"
#include "polyhedral/search/Planner.h"
#include "polyhedral/spmd/CallSite.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tessera {

// In isl's operations, of which it does a few million a second.
static constexpr unsigned long DirectedBudget = 12'000'000;
static constexpr unsigned long AutomaticBudget = 2'000'000;
static constexpr unsigned MaxCheapDivisions = 3;

static bool usesAMX(const Nest &N) {
  return any_of(N.Arrays, std::mem_fn(&Array::InAMXTiles));
}

/// AMX multiplies only elements of 8 or 16 bits.
static bool loadsNarrowElements(const Nest &N) {
  return any_of(N.Arrays, [](const Array &A) {
    return A.isProgramMemory() && A.ElementBytes <= 2;
  });
}

static Options restrictOptions(Options Opts, const Function &F) {
  if (!mayUseVectorRegisters(F))
    Opts.RegisterLevel.Enabled = Opts.Dispatch = false;
  return Opts;
}

Optimizer::Optimizer(const Function &F, const Options &Given,
                     const SourceNames &Names, const Report &Remarks,
                     CandidateFilter &LaneFilter, FunctionAnalysisManager &FAM)
    : F(F), Opts(restrictOptions(Given, F)),
      Machines(getTargetMachines(
          F, FAM.getResult<TargetIRAnalysis>(const_cast<Function &>(F)), Opts)),
      Names(Names), Remarks(Remarks), FAM(FAM),
      Lanes(Machines.back(), Opts, LaneFilter, FAM) {
  for (Machine &Target : Machines)
    Target.Libraries =
        &FAM.getResult<TargetLibraryAnalysis>(const_cast<Function &>(F));
}

Nest Optimizer::buildModel(const Region &R, const ModelRequest &Request) {
  return tessera::buildModel(
      R, Names, FAM.getResult<AAManager>(R.getFunction()), Isl.get(), Request);
}

void Optimizer::runWithBudget(unsigned long Operations,
                              function_ref<void()> Action) {
  // A replay repeats the work of the search.
  Budget = Operations * (Opts.ReplayDecisions ? 2 : 1);
  Isl.setOperationLimit(Budget);
  try {
    Action();
  } catch (const isl::exception &Failure) {
    PlannedInside = false;
    if (Isl.isOperationLimitReached())
      throwRejection("analysing it takes more than the budget of " +
                     Twine(Budget) + " operations");
    throwRejection(makeInternalError(Failure.what()));
  }
}

/// In the order in which they are tried at run time: those for newer
/// processors, for threads and for large data come first, where the nest gains
/// from them.
std::vector<Optimizer::Kernel>
Optimizer::planKernels(Nest Source, bool WithVariants, PlanFunction MakePlan) {
  if (Machines.back().VectorizesOrderedReductions && !Source.Unchecked)
    rejectOrderedReductions(Source);
  // Each further existential variable makes isl's operations slower.
  if (Source.DivisionCount > MaxCheapDivisions)
    Isl.setOperationLimit(
        Budget /= 2UL * std::min(Source.DivisionCount - MaxCheapDivisions, 4U));
  bool IsRerolled = rerollLoops(Source);
  if (shouldDump(Stage::Model))
    print(Source, outs());
  Dependences Deps = computeDependences(Source);
  if (shouldDump(Stage::Dependences))
    print(Deps, outs());
  RejectReason Reason;
  auto Try = [&](PlanContext Context, bool IsPlain) -> std::optional<Kernel> {
    Kernel K{Source, {Source}, Context.Target};
    try {
      MakePlan(K.Planned, Context, IsPlain);
    } catch (const RejectReason &Rejected) {
      if (Rejected.isInternalError())
        throw;
      // The plain kernel gives the reasons that matter.
      if (IsPlain)
        Reason = Rejected;
      return std::nullopt;
    } catch (const isl::exception &) {
      // The nest can do without a further kernel that is too costly.
      if (IsPlain || !Isl.isOperationLimitReached())
        throw;
      return std::nullopt;
    }
    if (!IsPlain && (K.Planned.Partitioning != Context.Partitioning ||
                     K.Planned.Applied.empty() ||
                     (K.Target.UsesAMX && !usesAMX(K.Planned.Tree))))
      return std::nullopt;
    if (IsRerolled)
      recordRerolling(K.Planned, Context);
    return K;
  };
  std::optional<Kernel> Plain = Try({Opts, Machines.back(), Deps}, true);

  SmallVector<const Machine *> Targets;
  for (const Machine &Target : Machines) {
    // A caller that fuses needs its kernel for the bits, not only for speed.
    bool IsNeeded = &Target == &Machines.back() ||
                    (Target.FusionDependsOnCaller && Target.HasFma);
    if (IsNeeded ||
        (WithVariants && (!Target.UsesAMX || loadsNarrowElements(Source))))
      Targets.push_back(&Target);
  }
  bool WithThreads = WithVariants && Opts.Parallel;
  if (size_t VariantCount = Targets.size() * (WithThreads ? 2 : 1);
      VariantCount > 1)
    Isl.setOperationLimit(Budget *= VariantCount);
  std::vector<Kernel> Kernels;
  auto Add = [&](std::optional<Kernel> K) {
    if (K)
      Kernels.push_back(std::move(*K));
  };
  for (const Machine &Target : make_pointee_range(Targets)) {
    std::optional<Kernel> Serial =
        &Target == &Machines.back() ? Plain : Try({Opts, Target, Deps}, false);
    if (WithThreads) {
      if (Serial && Serial->Planned.HasCacheBlocks)
        Add(Try({Opts, Target, Deps, ThreadPartitioning::ByColumns}, false));
      std::optional<Kernel> Parallel =
          Try({Opts, Target, Deps, ThreadPartitioning::ByRows}, false);
      if (Parallel && Serial &&
          mergeSerialVariant(Parallel->Planned, Serial->Planned))
        Serial.reset();
      Add(Parallel);
    }
    Add(Serial);
    if (Serial && Serial->Planned.OnlyForLargeData)
      Add(Try(
          {Opts, Target, Deps, ThreadPartitioning::None, /*FitsCache=*/true},
          false));
  }
  if (Kernels.empty())
    throwRejection(Reason);
  if (Isl.isOperationLimitReached())
    Isl.setOperationLimit(Budget);
  return Kernels;
}

void Optimizer::nameKernel(Function &Generated) {
  // Profiles go by name, so it must not depend on the rest of the file.
  Generated.setName(F.getName() + ".tessera." + Twine(++KernelCount));
  if (shouldDump(Stage::Kernel))
    Generated.print(outs());
}

void Optimizer::emitKernels(const Region &R, ArrayRef<Kernel> Kernels) {
  std::list<Program> Programs;
  SmallVector<const Program *> InOrder;
  for (const Kernel &K : Kernels)
    InOrder.push_back(&Programs.emplace_back(lower(
        K.Source, K.Planned, K.Target, Opts.RegisterLevel.IsolateComplete)));
  const Plan &Main = Kernels.front().Planned;
  if (shouldDump(Stage::Costs))
    for (const MinIterationCheck &Check : Main.IterationChecks)
      outs() << formatv(
          "runs from trip counts ({0}) with {1} iterations, or from ({2})\n",
          iterator_range(Check.MinTripCounts), Check.MinCount,
          iterator_range(Check.SufficientTripCounts));
  if (shouldDump(Stage::Decisions))
    outs() << printDecisions(Main.Decisions);
  if (shouldDump(Stage::Plan))
    print(Main.Tree, outs());
  if (Opts.PrintLoops)
    print(Main.Tree, Programs.front().Loops, outs());
  DebugLoc Start = R.getLoops().front()->getStartLoc();
  for (Function *Generated : generate(R, InOrder, Opts))
    nameKernel(*Generated);
  Remarks.emitPassedRemark(Start, Main);
}

std::vector<Optimizer::Kernel>
Optimizer::planDirectedKernels(const Region &R, const ModelRequest &Request,
                               ArrayRef<AttachedDirective> Directives,
                               SkippedDirectives &Skips) {
  SkippedDirectives Given = Skips;
  return planKernels(buildModel(R, Request), !Request.ConservativeMemoryReason,
                     [&](Plan &P, PlanContext &Context, bool IsPlain) {
                       SkippedDirectives KernelSkips = Given;
                       applyDirectives(P, Directives, Context, KernelSkips);
                       assignStorage(
                           P, Context,
                           [&](const Directive &D, const RejectReason &Reason) {
                             KernelSkips.try_emplace(&D, Reason);
                           });
                       if (IsPlain)
                         Skips = std::move(KernelSkips);
                     });
}

void Optimizer::applyDirectiveStacks(const Region &R,
                                     ArrayRef<AttachedDirective> Directives,
                                     SkippedDirectives &Skips) {
  // The directives up to the last unchecked one define the program's order.
  size_t UncheckedCount = 0;
  for (auto [Index, D] : enumerate(Directives))
    if (D.Parsed.Unchecked && !Skips.contains(&D.Parsed))
      UncheckedCount = Index + 1;

  std::vector<Kernel> Kernels;
  RejectReason ConservativeReason;
  try {
    SkippedDirectives Tried = Skips;
    runWithBudget(DirectedBudget, [&] {
      Kernels =
          planDirectedKernels(R, {{}, UncheckedCount > 0}, Directives, Tried);
    });
    Skips = std::move(Tried);
  } catch (const RejectReason &Reason) {
    ConservativeReason = Reason;
  }

  runWithBudget(DirectedBudget, [&] {
    if (Kernels.empty()) {
      Kernels = planDirectedKernels(R, {ConservativeReason, UncheckedCount > 0},
                                    Directives, Skips);
    } else if (UncheckedCount) {
      // When a run-time test fails, that order must still hold.
      std::vector<AttachedDirective> Plain;
      for (const AttachedDirective &D : Directives.take_front(UncheckedCount))
        if (!Skips.contains(&D.Parsed) &&
            D.Parsed.Kind != DirectiveKind::Pack &&
            !(D.Parsed.Kind == DirectiveKind::Tile && D.Parsed.Sizes.empty()))
          Plain.emplace_back(D).Parsed.Unchecked = true;
      SkippedDirectives Ignored;
      append_range(Kernels, planDirectedKernels(R, {ConservativeReason, true},
                                                Plain, Ignored));
      Kernels.back().Planned.IterationChecks.clear();
    }
    if (Kernels.front().Planned.Applied.empty())
      throwRejection(
          rejectAsInapplicable("every directive was skipped").error());
    emitKernels(R, Kernels);
    for (const auto &[D, Message] : Kernels.front().Planned.Warnings)
      if (!Skips.contains(D))
        Remarks.emitCostWarning(*D, Message);
  });
}

void Optimizer::planAutomatically(const Region &R) {
  PlannedInside = false;
  // The loops inside a nest that was too costly would spend it all again.
  BudgetDivisor =
      Isl.isOperationLimitReached() ? std::min(4 * BudgetDivisor, 16U) : 1;
  runWithBudget(AutomaticBudget / BudgetDivisor, [&] {
    emitKernels(R, planKernels(buildModel(R, {}), true,
                               [&](Plan &P, PlanContext &Context, bool) {
                                 PlannedInside = P.Tree.UniformLengths.empty();
                                 if (Result<> Planned = planNest(P, Context);
                                     !Planned)
                                   throwRejection(Planned.error());
                                 assignStorage(P, Context, nullptr);
                               }));
  });
}

void Optimizer::vectorizeIterations(llvm::Loop &L, LoopInfo &LI,
                                    DominatorTree &DT) {
  Function &Copy = *L.getHeader()->getParent();
  ScalarEvolution SE(Copy, FAM.getResult<TargetLibraryAnalysis>(Copy),
                     FAM.getResult<AssumptionAnalysis>(Copy), DT, LI);
  std::unique_ptr<spmd::Plan> Planned = Lanes.planLoop(L, SE);
  if (shouldDump(Stage::Model))
    Planned->It.getFunction().print(outs());
  DebugLoc Start = L.getStartLoc();
  std::string Description = describePlan(*Planned, Names.getCounterName(L));
  nameKernel(*emitKernelCall(*Planned, Opts, SE));
  Remarks.emitPassedRemark(Start, Description);
}

} // namespace tessera
