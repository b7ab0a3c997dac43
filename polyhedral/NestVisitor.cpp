#include "polyhedral/NestVisitor.h"
#include "polyhedral/Optimizer.h"
#include "polyhedral/find/DecodedNest.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/support/Failures.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tessera {
namespace {

/// Visits loops from the outside in.
class NestVisitor {
public:
  NestVisitor(Function &Copy, const Function &Original, const Options &Opts,
              const SourceNames &Names, CandidateFilter &Filter,
              CandidateFilter &LaneFilter, bool Optimizing, bool Automatic,
              FunctionAnalysisManager &FAM)
      : Copy(Copy), Opts(Opts), Names(Names), Filter(Filter),
        LaneFilter(LaneFilter), FAM(FAM), Optimizing(Optimizing),
        Automatic(Automatic),
        Remarks(Original, Opts, Optimizing && !Opts.Instrumented),
        NestOptimizer(Original, Opts, Names, Remarks, LaneFilter, FAM),
        DT(Copy), LI(DT) {}

  /// Returns whether any nest was transformed.
  bool run();

private:
  void visit(ArrayRef<llvm::Loop *> Siblings);
  /// Each returns how many siblings it has dealt with, if any.
  size_t applyDirectives(llvm::Loop &L);
  size_t planAutomatically(llvm::Loop &L);
  /// `Reason` is set if `L` is left as written, and is worth a remark.
  size_t planAffineNest(llvm::Loop &L, std::optional<RejectReason> &Reason);
  size_t planAdjacentNests(llvm::Loop &First);
  struct DecodingOutcome {
    bool IsTransformed = false;
    /// Absent if `L` has no flat loop.
    std::optional<RejectReason> Reason;
    /// Whether to continue with the inner loops, and skip `L` as written.
    bool PrefersInnerLoops = false;
  };
  /// Transforms a clone of `L` with its flat loops decoded. `Tile` is the
  /// loop's bare `tile`, if any.
  DecodingOutcome planDecoded(llvm::Loop &L,
                              const AttachedDirective *Tile = nullptr);
  /// For a nest whose inner loops the planner has only seen as they are
  /// written.
  void retryInnerLoops(llvm::Loop &L);
  /// Runs the iterations of `L` in lanes, and returns whether it has.
  bool vectorizeIterations(llvm::Loop &L);
  std::vector<AttachedDirective>
  collectDirectives(ArrayRef<llvm::Loop *> Loops);
  /// Runs `Action`, which transforms a nest or else throws a RejectReason.
  void transform(function_ref<void()> Action);

  Function &Copy;
  const Options &Opts;
  const SourceNames &Names;
  CandidateFilter &Filter;
  CandidateFilter &LaneFilter;
  FunctionAnalysisManager &FAM;
  bool Optimizing;
  bool Automatic;

  Report Remarks;
  Optimizer NestOptimizer;
  DominatorTree DT;
  LoopInfo LI;
  unsigned TransformCount = 0;
  /// The headers of the loops that run in lanes, or inside one that does.
  SmallPtrSet<const BasicBlock *, 8> Vectorized;
};

} // namespace

static bool containsKind(ArrayRef<Directive> Stack, DirectiveKind Kind) {
  return any_of(Stack, [&](const Directive &D) { return D.Kind == Kind; });
}

void NestVisitor::transform(function_ref<void()> Action) {
  containFailures(Copy, Action);
  ++TransformCount;
  NestOptimizer.forgetLoops();
  FAM.invalidate(Copy, PreservedAnalyses::none());
  DT.recalculate(Copy);
  LI.releaseMemory();
  LI.analyze(DT);
}

NestVisitor::DecodingOutcome
NestVisitor::planDecoded(llvm::Loop &L, const AttachedDirective *Tile) {
  std::optional<DecodedNest> Decoded;
  try {
    containFailures(Copy, [&] { Decoded.emplace(L, DT, Names, FAM); });
  } catch (const RejectReason &Reason) {
    Remarks.emitMissedRemark(L.getStartLoc(), Reason);
  }
  if (!Decoded || !Decoded->getHeader())
    return {};
  SaveAndRestore Decoding(Remarks.Decoding, Decoded->getRemark());
  DominatorTree DecodedDT(Copy);
  LoopInfo DecodedLI(DecodedDT);
  llvm::Loop *Root = DecodedLI.getLoopFor(Decoded->getHeader());
  bool IsRegion = false;
  try {
    Region Nest(Root, DecodedLI, DecodedDT);
    IsRegion = true;
    transform([&] {
      if (!Tile)
        return NestOptimizer.planAutomatically(Nest);
      AttachedDirective Moved = *Tile;
      Moved.LoopID = Root->getLoopID();
      SkippedDirectives Skips;
      NestOptimizer.applyDirectiveStacks(Nest, Moved, Skips);
    });
  } catch (const RejectReason &Reason) {
    bool IsAffine = Tile ? Reason.Kind == RejectKind::NotApplicable
                         : IsRegion && NestOptimizer.hasPlannedInside();
    if (Reason.isInternalError())
      Remarks.emitMissedRemark(L.getStartLoc(), Reason);
    if (!IsAffine || Reason.isInternalError() || !Decoded->isProfitableAlone())
      return {false, Reason, Decoded->hasProfitableInnerLoop()};
    Remarks.emitPassedRemark(Root->getStartLoc(), Decoded->getRemark());
    transform([] {});
  }
  Decoded->commit();
  return {.IsTransformed = true};
}

bool NestVisitor::vectorizeIterations(llvm::Loop &L) {
  if (!Opts.RegisterLevel.Enabled || !spmd::isCandidate(L, LaneFilter))
    return false;
  DebugLoc Start = L.getStartLoc();
  try {
    transform([&] { NestOptimizer.vectorizeIterations(L, LI, DT); });
    return true;
  } catch (const RejectReason &Reason) {
    if (Reason.isInternalError())
      Remarks.emitMissedRemark(Start, Reason);
    else if (is_contained(Opts.Dumps, Stage::Rejections))
      outs() << "lanes" << formatLine(Start) << ": " << Reason.Message << '\n';
    return false;
  }
}

void NestVisitor::retryInnerLoops(llvm::Loop &L) {
  for (BasicBlock *Header :
       map_to_vector(L, std::mem_fn(&llvm::Loop::getHeader)))
    if (!planDecoded(*LI.getLoopFor(Header)).IsTransformed) {
      vectorizeIterations(*LI.getLoopFor(Header));
      retryInnerLoops(*LI.getLoopFor(Header));
    }
}

/// The nearest marker of that name before the loop.
static std::optional<ArrayMarker>
findMarkerBefore(const llvm::Loop &L, StringRef Name, const DominatorTree &DT) {
  for (const DomTreeNode *Node = DT[L.getHeader()]->getIDom(); Node;
       Node = Node->getIDom())
    for (const Instruction &I : reverse(*Node->getBlock()))
      if (std::optional<ArrayMarker> Marker = readArrayMarker(I);
          Marker && Marker->Name == Name)
        return Marker;
  return std::nullopt;
}

/// In the order of application: inner loops first, and a `fuse` after the loops
/// that follow it.
std::vector<AttachedDirective>
NestVisitor::collectDirectives(ArrayRef<llvm::Loop *> Loops) {
  std::vector<AttachedDirective> All;
  for (auto [Index, L] : enumerate(Loops)) {
    append_range(All, collectDirectives(L->getSubLoops()));
    std::vector<Directive> Stack = getDirectives(*L);
    bool Fuses = containsKind(Stack, DirectiveKind::Fuse);
    if (Fuses)
      append_range(All, collectDirectives(Loops.drop_front(Index + 1)));
    for (Directive &D : Stack) {
      AttachedDirective &Placed =
          All.emplace_back(std::move(D), L->getLoopID());
      Placed.Parsed.Unchecked |= Opts.IgnoreDependences;
      for (const std::string &Name : Placed.Parsed.Arrays)
        Placed.Markers.push_back(
            findMarkerBefore(*L, Name, DT).value_or(ArrayMarker{Name}));
    }
    if (Fuses)
      break;
  }
  return All;
}

/// The loop, and the siblings after it that a `fuse` on it can mean.
static SmallVector<llvm::Loop *>
collectFusedLoops(llvm::Loop &L, const LoopInfo &LI, const SourceNames &Names) {
  SmallVector<llvm::Loop *> Loops{&L};
  size_t RequiredCount = 1;
  std::set<std::string> Missing;
  for (size_t Index = 0; Index < Loops.size(); ++Index) {
    LoopDirectives OwnDirectives =
        cantFail(readDirectives(Loops[Index]->getLoopID()));
    for (const Directive &D : OwnDirectives.Stack)
      if (D.Kind == DirectiveKind::Fuse) {
        RequiredCount += std::max<size_t>(D.Loops.size(), 2) - 1;
        Missing.insert(D.Loops.begin(), D.Loops.end());
      }
    Missing.erase(Names.getCounterName(*Loops[Index]));
    for (const Directive &D : OwnDirectives.Stack)
      for (const std::string &Name :
           concat<const std::string>(D.Ids, D.TileIds))
        Missing.erase(Name);
    if (llvm::Loop *Next = findNextSibling(*Loops[Index], LI);
        Next && (Loops.size() < RequiredCount || !Missing.empty()))
      Loops.push_back(Next);
  }
  return Loops;
}

size_t NestVisitor::applyDirectives(llvm::Loop &L) {
  SmallVector<llvm::Loop *> Loops = collectFusedLoops(L, LI, Names);
  std::vector<AttachedDirective> Directives = collectDirectives(Loops);
  auto Kept = find_if(Directives, [](const AttachedDirective &D) {
    return D.Parsed.Kind == DirectiveKind::Keep;
  });
  const MDNode *LoopID = L.getLoopID();
  SkippedDirectives Skips;
  for (const AttachedDirective &D : Directives)
    if (Kept != Directives.end())
      Skips[&D.Parsed] = {"the nest is marked 'keep'" +
                          formatLine(Kept->Parsed.Location)};
    else if (!Optimizing && !D.Parsed.Unchecked &&
             D.Parsed.Kind != DirectiveKind::Id)
      Skips[&D.Parsed] = {"optimization is off"};

  // Other directives refer to the source's loops.
  if (const AttachedDirective &First = Directives.front();
      Directives.size() == 1 && Skips.empty() &&
      First.Parsed.Kind == DirectiveKind::Tile && First.Parsed.Sizes.empty() &&
      First.Parsed.Loops.empty() && !First.Parsed.Unchecked &&
      planDecoded(L, &First).IsTransformed)
    return 1;

  // If the nest as a whole cannot be transformed, its inner loops may not be.
  bool CoversWholeNest = Kept == Directives.end() || Kept->LoopID == LoopID;
  try {
    if (Skips.size() < Directives.size())
      transform([&] {
        NestOptimizer.applyDirectiveStacks(Region(Loops, LI, DT), Directives,
                                           Skips);
      });
  } catch (const RejectReason &Reason) {
    CoversWholeNest = Reason.Kind == RejectKind::NotApplicable;
    if (!CoversWholeNest)
      for (const AttachedDirective &D : Directives)
        Skips.try_emplace(&D.Parsed, Reason);
  }
  for (const AttachedDirective &D : Directives)
    if (Skips.contains(&D.Parsed) && (CoversWholeNest || D.LoopID == LoopID) &&
        D.Parsed.Kind != DirectiveKind::Keep &&
        D.Parsed.Kind != DirectiveKind::Id)
      Remarks.emitSkippedWarning(D.Parsed, Skips[&D.Parsed]);
  return CoversWholeNest ? Loops.size() : 0;
}

bool isDirected(const llvm::Loop &L, const Options &Opts) {
  return Opts.HonourDirectives &&
         any_of(L.getLoopsInPreorder(), [](const llvm::Loop *In) {
           return !getDirectives(*In).empty();
         });
}

/// The arrays that the inner loops of a nest of depth 2 access.
static SmallPtrSet<const Value *, 8> collectSweptArrays(const llvm::Loop &L) {
  SmallPtrSet<const Value *, 8> Arrays;
  for (const llvm::Loop *Inner : L) {
    if (!Inner->isInnermost())
      return {};
    for (const BasicBlock *Block : Inner->blocks())
      for (const Instruction &I : *Block)
        if (const Value *Address = getLoadStorePointerOperand(&I))
          Arrays.insert(getUnderlyingObject(Address));
  }
  return Arrays;
}

size_t NestVisitor::planAdjacentNests(llvm::Loop &First) {
  constexpr size_t MaxPasses = 4;
  SmallVector<llvm::Loop *> Passes{&First};
  SmallPtrSet<const Value *, 8> Shared = collectSweptArrays(First);
  while (llvm::Loop *Next = findNextSibling(*Passes.back(), LI)) {
    set_intersect(Shared, collectSweptArrays(*Next));
    if (Shared.empty() || isDirected(*Next, Opts) ||
        Passes.size() == MaxPasses || Filter.findRejectReason(*Next))
      break;
    Passes.push_back(Next);
  }
  if (Passes.size() == 1)
    return 0;
  try {
    transform([&] { NestOptimizer.planAutomatically(Region(Passes, LI, DT)); });
    return Passes.size();
  } catch (const RejectReason &Reason) {
    // Each pass is then planned and reported separately.
    if (Reason.isInternalError())
      Remarks.emitMissedRemark(First.getStartLoc(), Reason);
    return 0;
  }
}

size_t NestVisitor::planAffineNest(llvm::Loop &L,
                                   std::optional<RejectReason> &Reason) {
  bool IsCandidate = !L.isInnermost() || hasDataOffset(L);
  if (std::optional<RejectReason> Filtered = Filter.findRejectReason(L)) {
    if (IsCandidate)
      Reason = Filtered;
    return 0;
  }
  DecodingOutcome Decoded = planDecoded(L);
  if (Decoded.IsTransformed)
    return 1;
  if (Decoded.Reason && Decoded.Reason->isInternalError())
    Decoded.Reason.reset();
  if (!IsCandidate || Decoded.PrefersInnerLoops) {
    Reason = Decoded.Reason;
    return 0;
  }
  if (size_t HandledCount = planAdjacentNests(L))
    return HandledCount;
  bool IsRegion = false;
  try {
    Region Nest(&L, LI, DT);
    IsRegion = true;
    transform([&] { NestOptimizer.planAutomatically(Nest); });
    // Ragged rows run the original loops, whose inner nests may still gain.
    return NestOptimizer.hasPlannedInside();
  } catch (const RejectReason &Rejected) {
    // The decoded nest's reason tells more than that a division is not affine.
    Reason = Rejected.isInternalError() ? Rejected
                                        : Decoded.Reason.value_or(Rejected);
    return IsRegion && NestOptimizer.hasPlannedInside();
  }
}

/// Whether one of the deepest loops inside `L` calls a math function. Such a
/// nest has little to gain from reuse, and lanes need no packed copy of it.
static bool isBoundByMathCalls(const llvm::Loop &L) {
  SmallVector<const llvm::Loop *, 4> Loops = L.getLoopsInPreorder();
  unsigned MaxDepth = std::ranges::max(
      map_to_vector(Loops, std::mem_fn(&llvm::Loop::getLoopDepth)));
  return any_of(drop_begin(Loops), [&](const llvm::Loop *Inner) {
    return Inner->getLoopDepth() == MaxDepth &&
           any_of(Inner->blocks(), [](const BasicBlock *Block) {
             return any_of(*Block, isInexactMathCall);
           });
  });
}

size_t NestVisitor::planAutomatically(llvm::Loop &L) {
  if (isDirected(L, Opts))
    return 0;
  BasicBlock *Header = L.getHeader();
  DebugLoc Start = L.getStartLoc();
  unsigned EarlierCount = TransformCount;
  // Only an affine plan has threads, or kernels for newer processors.
  if (!Opts.Parallel && !Opts.Dispatch && isBoundByMathCalls(L) &&
      !mayBeFlatLoop(L)) {
    vectorizeIterations(L);
    retryInnerLoops(*LI.getLoopFor(Header));
    if (TransformCount != EarlierCount)
      return 1;
  }
  std::optional<RejectReason> Reason;
  size_t HandledCount = planAffineNest(L, Reason);
  if (TransformCount != EarlierCount)
    return HandledCount;
  // The inner loops still run where the outer one is too short for lanes.
  if (vectorizeIterations(L))
    for (const llvm::Loop *Inner : LI.getLoopFor(Header)->getLoopsInPreorder())
      Vectorized.insert(Inner->getHeader());
  if (Reason && (!Vectorized.contains(Header) || Reason->isInternalError()))
    Remarks.emitMissedRemark(Start, *Reason);
  if (HandledCount)
    retryInnerLoops(*LI.getLoopFor(Header));
  return HandledCount;
}

void NestVisitor::visit(ArrayRef<llvm::Loop *> Siblings) {
  // A transformation rebuilds the loops, but their headers stay.
  SmallVector<BasicBlock *> Headers;
  for (const llvm::Loop *L : Siblings)
    Headers.push_back(L->getHeader());
  for (size_t Index = 0; Index < Headers.size();) {
    llvm::Loop &L = *LI.getLoopFor(Headers[Index]);
    size_t HandledCount = 0;
    if (Opts.HonourDirectives && !getDirectives(L).empty())
      HandledCount = applyDirectives(L);
    else if (Automatic)
      HandledCount = planAutomatically(L);
    if (!HandledCount)
      visit(LI.getLoopFor(Headers[Index])->getSubLoops());
    Index += std::max<size_t>(HandledCount, 1);
  }
}

bool NestVisitor::run() {
  for (const llvm::Loop *L : LI.getLoopsInPreorder())
    if (Expected<LoopDirectives> Read = readDirectives(L->getLoopID()); !Read) {
      Remarks.emitMalformedError(toString(Read.takeError()));
      return false;
    }
  visit(to_vector(reverse(LI.getTopLevelLoops())));
  return TransformCount > 0;
}

bool transformLoops(Function &Copy, const Function &Original,
                    const Options &Opts, const SourceNames &Names,
                    CandidateFilter &Filter, CandidateFilter &LaneFilter,
                    bool Optimizing, bool Automatic,
                    FunctionAnalysisManager &FAM) {
  return NestVisitor(Copy, Original, Opts, Names, Filter, LaneFilter,
                     Optimizing, Automatic, FAM)
      .run();
}

} // namespace tessera
