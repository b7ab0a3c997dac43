// Finds the functions that are candidates, and transforms a working copy of
// each.
#include "polyhedral/Pipeline.h"
#include "polyhedral/NestVisitor.h"
#include "polyhedral/Report.h"
#include "polyhedral/find/CandidateFilter.h"
#include "polyhedral/find/DecodedNest.h"
#include "polyhedral/find/WorkingCopy.h"
#include "polyhedral/generate/Runtime.h"
#include "polyhedral/spmd/Vectorizer.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"
#include <list>

using namespace llvm;

namespace tessera {
static bool isSelected(const Function &F, const Options &Opts) {
  auto Matches = [&](const std::string &Pattern) {
    Regex Expression(Pattern);
    return Expression.match(F.getName()) ||
           Expression.match(demangle(F.getName()));
  };
  return (Opts.OnlyFunctions.empty() || any_of(Opts.OnlyFunctions, Matches)) &&
         none_of(Opts.IgnoredFunctions, Matches);
}

/// Whether `F` is worth a working copy. If not, reports the reason for each
/// nest.
static bool hasPromisingNest(Function &F, CandidateFilter &Filter,
                             const Options &Opts, bool Optimizing) {
  // An unoptimized build pays for no search unless it asks for the report.
  if (!Optimizing && !Opts.Report)
    return false;
  SmallVector<std::pair<DebugLoc, RejectReason>, 4> Reasons;
  for (const llvm::Loop *L : Filter.collectNests(F)) {
    std::optional<RejectReason> Reason =
        Optimizing ? Filter.findRejectReason(*L)
                   : RejectReason{"optimization is off", "use -O2"};
    if (!Reason)
      Reason = Filter.findUnsupportedExit(*L);
    if (!Reason)
      return true;
    if (!isDirected(*L, Opts))
      Reasons.emplace_back(L->getStartLoc(), *Reason);
  }
  Report Remarks(F, Opts, /*Warns=*/false);
  for (const auto &[Start, Reason] : Reasons)
    Remarks.emitMissedRemark(Start, Reason);
  return false;
}

/// Whether a loop of `F` may become a nest by decoding, or run in lanes.
static bool hasPromisingLoop(Function &F, CandidateFilter &Filter,
                             CandidateFilter &LaneFilter,
                             FunctionAnalysisManager &FAM) {
  return F.size() > 1 && !F.isPresplitCoroutine() &&
         any_of(FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder(),
                [&](const llvm::Loop *L) {
                  return (mayBeFlatLoop(*L) && !Filter.findRejectReason(*L) &&
                          !Filter.findUnsupportedExit(*L)) ||
                         spmd::isCandidate(*L, LaneFilter);
                });
}

/// Copying code draws numbers for its debug locations from a counter, and later
/// numbers show in bitcode. LLVM only lets it rise, so it has to wrap around.
static void rewindAtomGroups(LLVMContext &Context, uint64_t Next) {
  Context.updateDILocationAtomGroupWaterline(UINT64_MAX);
  Context.incNextDILocationAtomGroup();
  Context.updateDILocationAtomGroupWaterline(Next);
}

PreservedAnalyses TransformNestsPass::run(Module &M,
                                          ModuleAnalysisManager &AM) {
  if (is_contained(Opts.Dumps, Stage::Metadata))
    M.print(outs(), nullptr);
  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  SourceNames Names(M);
  CandidateFilter Filter(FAM);
  CandidateFilter LaneFilter(FAM, spmd::MaxInlinedInstructions);
  uint64_t NextAtomGroup = M.getContext().incNextDILocationAtomGroup();
  SmallVector<Function *> Originals(make_pointer_range(M));

  // Callers inline their callees as written, so no copy is committed early.
  std::list<WorkingCopy> Transformed;
  bool AnyDirectives = false;
  for (Function *F : Originals) {
    if (F->isDeclaration())
      continue;
    bool Directed = hasDirectives(*F);
    AnyDirectives |= Directed;
    bool Optimizing = Level != OptimizationLevel::O0 && !F->hasOptNone();
    bool Automatic =
        Opts.Automatic && isSelected(*F, Opts) &&
        ((Optimizing && hasPromisingLoop(*F, Filter, LaneFilter, FAM)) ||
         hasPromisingNest(*F, Filter, Opts, Optimizing));
    if (!Automatic && !(Directed && Opts.HonourDirectives))
      continue;
    WorkingCopy &Copy =
        Transformed.emplace_back(*F, Filter, Opts.IgnoreDependences, FAM);
    if (!transformLoops(Copy.getFunction(), *F, Opts, Names, Filter, LaneFilter,
                        Optimizing, Automatic, FAM))
      Transformed.pop_back();
  }
  bool Changed = !Transformed.empty();
  for (WorkingCopy &Copy : Transformed)
    Copy.commit();
  Transformed.clear();
  if (!Changed)
    rewindAtomGroups(M.getContext(), NextAtomGroup);

  // Simplifying a copy may have declared intrinsics.
  for (Function &F : make_early_inc_range(drop_begin(M, Originals.size())))
    if (F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
  if (AnyDirectives || Opts.Automatic)
    for (Function &F : M)
      eraseDirectives(F);
  SourceNames::erase(M);
  if (!Changed && !AnyDirectives)
    return PreservedAnalyses::all();
  linkRuntime(M);
  FAM.clear();
  return PreservedAnalyses::none();
}

} // namespace tessera
