#include "polyhedral/spmd/Vectorizer.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/spmd/Cost.h"
#include "polyhedral/support/Aliasing.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/target/MathFunctions.h"
#include "polyhedral/target/Tuning.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include <cmath>

using namespace llvm;

namespace tessera::spmd {

/// Whether `I` is or calls something that keeps LLVM from vectorizing a loop.
static bool blocksLoopVectorizer(const Instruction &I, unsigned Depth) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || Callee->isDeclaration())
    return maySetErrno(I) || isInexactMathCall(I);
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Backedges;
  if (Callee->size() > 1)
    FindFunctionBackedges(*Callee, Backedges);
  return !Backedges.empty() || !isSmallCallee(*Callee) ||
         (Depth && any_of(instructions(*Callee), [&](const Instruction &Inner) {
            return blocksLoopVectorizer(Inner, Depth - 1);
          }));
}

/// Whether an iteration may keep the value of `Phi`, as a search keeps its best
/// index.
static bool isUpdatedConditionally(const PHINode &Phi) {
  return any_of(Phi.incoming_values(), [&](const Value *Next) {
    return isa<SelectInst, PHINode>(Next) &&
           is_contained(cast<User>(Next)->operands(), &Phi);
  });
}

bool isCandidate(const Loop &L, CandidateFilter &Filter) {
  const Function &F = *L.getHeader()->getParent();
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  erase_if(Exits, [](const Loop::Edge &Exit) {
    return Exit.second->isEHPad() || isFailureBlock(*Exit.second);
  });
  // The sanitizers would see the accesses of a kernel as races or as reads of
  // uninitialized memory.
  if (Exits.size() != 1 || (hasVectorizeTransformation(&L) & TM_Disable) ||
      F.hasFnAttribute(Attribute::SanitizeThread) ||
      F.hasFnAttribute(Attribute::SanitizeMemory) ||
      F.hasFnAttribute(Attribute::StrictFP) ||
      F.getDataLayout().getPointerSizeInBits() != 64 ||
      Filter.findRejectReason(L))
    return false;
  bool Stores = any_of(L.blocks(), [](const BasicBlock *Block) {
    return any_of(*Block, IsaPred<StoreInst>);
  });
  return !L.isInnermost() ||
         any_of(L.getHeader()->phis(),
                [&](const PHINode &Phi) {
                  return Phi.getType()->isFloatingPointTy() ||
                         (!Stores && isUpdatedConditionally(Phi));
                }) ||
         any_of(L.blocks(), [](const BasicBlock *Block) {
           return any_of(*Block, [](const Instruction &I) {
             return blocksLoopVectorizer(I, 2);
           });
         });
}

/// A loop whose body ignores its counter repeats one computation, or steps
/// through time.
static const CountedLoop &requireUsedCounter(CountedLoop &Source) {
  SetVector<const Value *> Derived;
  for (const Induction &Variable : Source.Inductions)
    Derived.insert(Variable.Phi);
  for (size_t Index = 0; Index < Derived.size(); ++Index)
    for (const User *U : Derived[Index]->users())
      if (const auto *I = cast<Instruction>(U); Source.L.contains(I)) {
        if (I->mayReadOrWriteMemory() ||
            isa<CallInst, SIToFPInst, UIToFPInst>(I) ||
            (isa<PHINode>(I) && I->getParent() != Source.L.getHeader()))
          return Source;
        Derived.insert(I);
      }
  throwRejection(
      rejectAsInapplicable("its iterations do not use its counter").error());
}

Plan::Plan(Loop &L, ScalarEvolution &SE, const Machine &Target,
           FunctionAnalysisManager &FAM)
    : Target(Target), Source(L, SE), It(requireUsedCounter(Source), FAM),
      Disjoint(It), Shapes(It), Arrays(Shapes), Sequential(Shapes, Arrays),
      Interleaved(findStoreGroups(Shapes, Arrays, Sequential)),
      Cost(estimateCost(*this)) {
  Disjoint.requireBounds(Arrays);
}

/// The depth of the deepest chain of counted loops from `L` inwards.
static unsigned getCountedDepth(const Loop &L, ScalarEvolution &SE) {
  if (isa<SCEVCouldNotCompute>(SE.getBackedgeTakenCount(&L)) ||
      SE.getSmallConstantTripCount(&L))
    return 0;
  unsigned Depth = 0;
  for (const Loop *Inner : L)
    Depth = std::max(Depth, getCountedDepth(*Inner, SE));
  return Depth + 1;
}

/// Whether the flags let LLVM vectorize a single loop as a reduction.
static bool isLeftToCompiler(const Plan &P) {
  auto IsRegroupable = [&](const Instruction *I) {
    const auto *Real = dyn_cast<FPMathOperator>(I);
    return !isInexactMathCall(*I) && !maySetErrno(*I) &&
           (!Real || !P.Sequential.contains(I) || isa<PHINode, SelectInst>(I) ||
            Real->hasAllowReassoc() || isSimdLoop(P.Source.L));
  };
  // It does not find the index of an extremum.
  return P.Shapes.Order.Loops.empty() && P.Source.L.isInnermost() &&
         !P.Source.Carried.empty() &&
         !(P.Sequential.isSearch() &&
           (P.Source.Carried.size() > 1 ||
            any_of(P.Arrays.All,
                   [&](const Footprint &Array) {
                     return P.Sequential.hasAccessTo(Array);
                   }))) &&
         all_of(P.Shapes.Order.Instructions, IsRegroupable);
}

std::unique_ptr<Plan> Vectorizer::planAlone(Loop &L, ScalarEvolution &SE) {
  auto P = std::make_unique<Plan>(L, SE, Target, FAM);
  if (none_of(P->Shapes.Order.Instructions, [&](const Instruction *I) {
        return P->Shapes.isVarying(I) && !P->Sequential.contains(I);
      }))
    throwRejection(
        rejectAsInapplicable("each iteration depends on the previous one")
            .error());
  if (Opts.ProcessUnprofitable)
    return P;
  const LoopInfo &Loops = P->Shapes.Order.Loops;
  // Cache blocks and register tiles gain more there than lanes do.
  if (any_of(Loops.getLoopsInPreorder(), [&](const Loop *Inner) {
        return getCountedDepth(*Inner, P->Shapes.SE) >= 3;
      }))
    throwRejection(
        rejectAsInapplicable("it contains a deep affine nest").error());
  if (isLeftToCompiler(*P))
    throwRejection(
        rejectAsInapplicable("LLVM vectorizes its reduction").error());
  const Estimate &Cost = P->Cost;
  double MinSpeedup =
      Loops.empty() ? tuning::MinSingleLoopSpeedup : tuning::MinLaneSpeedup;
  if (any_of(P->Arrays.All, [](const Footprint &Array) {
        return isBehindStaticPointer(*Array.Object);
      })) {
    if (Loops.empty() &&
        none_of(make_pointee_range(P->Shapes.Order.Instructions),
                isInexactMathCall))
      throwRejection(reject(RejectKind::Unprofitable,
                            "its iterations are too short to risk the alias "
                            "information of a static pointer")
                         .error());
    MinSpeedup = std::max(MinSpeedup,
                          std::min(tuning::MinLeakingSpeedup,
                                   tuning::MinLeakingLaneSpeedup * Cost.Width));
  }
  if (is_contained(Opts.Dumps, Stage::Costs))
    outs() << formatv(
        "lanes{0}: width {1}, speedup {2:F2}, cycles {3:F0} for an iteration, "
        "{4:F0} for a group and {5:F0} for the setup\n",
        formatLine(L.getStartLoc()), Cost.Width, Cost.getSpeedup(),
        Cost.ScalarCycles, Cost.GroupCycles, Cost.SetupCycles);
  if (Cost.getSpeedup() >= MinSpeedup) {
    P->MinLaneCount = std::ceil(Cost.GroupCycles / Cost.ScalarCycles);
    // The inner loops may be shorter than estimated, and hide less overhead.
    P->MinTripCount =
        std::max<int64_t>(Cost.getMinTripCount(),
                          std::max(Cost.Width / 8, tuning::MinLaneTripCount));
    // On little data, the branch predictor hides the latency that gathers add.
    if (any_of(P->Arrays.All, [&](const Footprint &Array) {
          return !Array.isBounded() &&
                 (!Array.hasBuffer() || !Target.HasMaskRegisters) &&
                 any_of(Array.Accesses, [&](const Instruction *I) {
                   return P->Shapes.isVarying(getLoadStorePointerOperand(I)) &&
                          !P->Sequential.contains(I) &&
                          P->Shapes.Lanes.isDivergent(
                              Loops.getLoopFor(I->getParent()));
                 });
        }))
      P->MinTripCount = std::max(P->MinTripCount, tuning::MinGatherTripCount);
  }
  unsigned MaxTripCount = SE.getSmallConstantMaxTripCount(&L);
  if (Cost.getSpeedup() < MinSpeedup ||
      (MaxTripCount && MaxTripCount <= P->MinTripCount))
    throwRejection(
        reject(
            RejectKind::Unprofitable,
            formatv("not profitable: the estimated speedup in lanes is {0:F2}",
                    Cost.getSpeedup()))
            .error());
  return P;
}

Vectorizer::Outcome &Vectorizer::getOutcome(Loop &L, ScalarEvolution &SE) {
  if (auto Known = Outcomes.find(L.getHeader()); Known != Outcomes.end())
    return Known->second;
  try {
    return Outcomes[L.getHeader()] = planAlone(L, SE);
  } catch (const RejectReason &Reason) {
    return Outcomes[L.getHeader()] = std::unexpected(Reason);
  }
}

void Vectorizer::forgetPlans() {
  std::erase_if(Outcomes,
                [](const auto &Entry) { return Entry.second.has_value(); });
}

std::optional<Estimate> Vectorizer::findEstimate(Loop &L, ScalarEvolution &SE) {
  if (!isCandidate(L, Filter))
    return std::nullopt;
  const Outcome &Planned = getOutcome(L, SE);
  return Planned ? std::optional((*Planned)->Cost) : std::nullopt;
}

std::pair<double, double> Vectorizer::estimateInnerLoops(const Loop &L,
                                                         ScalarEvolution &SE) {
  double ScalarCycles = 0;
  double LaneCycles = 0;
  for (Loop *Inner : L) {
    auto [Scalar, Lanes] = estimateInnerLoops(*Inner, SE);
    double TripCount = estimateTripCount(*Inner, SE);
    if (std::optional<Estimate> Own = findEstimate(*Inner, SE)) {
      Lanes = std::min(Own->getIterationCycles(TripCount),
                       Lanes + std::max(0.0, Own->ScalarCycles - Scalar));
      Scalar = Own->ScalarCycles;
    }
    ScalarCycles += TripCount * Scalar;
    LaneCycles += TripCount * Lanes;
  }
  return {ScalarCycles, LaneCycles};
}

namespace {

/// Evaluates an expression for the first iteration of a loop and of those
/// inside it.
struct FirstIterationRewriter : SCEVRewriteVisitor<FirstIterationRewriter> {
  FirstIterationRewriter(ScalarEvolution &SE, const Loop &L)
      : SCEVRewriteVisitor(SE), L(L) {}
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it is CRTP.
  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *Recurrence) {
    return L.contains(Recurrence->getLoop()) ? visit(Recurrence->getStart())
                                             : Recurrence;
  }

  const Loop &L;
};

} // namespace

/// The inner loops gain more, unless they are too short for their own lanes.
/// Where their length is unknown before the loop, its own gain is the safer
/// one.
void Vectorizer::restrictToShortRows(Plan &P, ScalarEvolution &SE) {
  Loop &L = P.Source.L;
  auto Loops = L.getLoopsInPreorder();
  Loop **Inner = find_if(drop_begin(Loops), [&](Loop *Candidate) {
    return findEstimate(*Candidate, SE).has_value();
  });
  const SCEV *Count = SE.getBackedgeTakenCount(*Inner);
  if (!isa<SCEVCouldNotCompute>(Count) &&
      SE.getTypeSizeInBits(Count->getType()) <= 64)
    Count = FirstIterationRewriter(SE, L).visit(
        SE.getNoopOrZeroExtend(Count, Type::getInt64Ty(SE.getContext())));
  if (!isa<SCEVCouldNotCompute>(Count) && Count->getType()->isIntegerTy(64) &&
      SE.isLoopInvariant(Count, &L) &&
      SCEVExpander(SE, "").isSafeToExpandAt(
          Count, L.getLoopPreheader()->getTerminator())) {
    P.RowLength = Count;
    P.MaxRowLength = 2 * findEstimate(**Inner, SE)->getMinTripCount();
  }
  // A second kernel is worth its code only around an innermost loop.
  if (P.Cost.getSpeedup() < tuning::MinShortRowSpeedup ||
      !(*Inner)->isInnermost() ||
      (P.RowLength &&
       SE.isKnownPredicate(CmpInst::ICMP_UGT, Count,
                           SE.getConstant(Count->getType(), P.MaxRowLength))))
    throwRejection(
        reject(RejectKind::Unprofitable, "the loops inside it gain more")
            .error());
}

std::unique_ptr<Plan> Vectorizer::planLoop(Loop &L, ScalarEvolution &SE) {
  Outcome Planned = std::move(getOutcome(L, SE));
  Outcomes.erase(L.getHeader());
  if (!Planned)
    throwRejection(Planned.error());
  std::unique_ptr<Plan> P = std::move(*Planned);
  auto [InnerScalar, InnerLanes] = estimateInnerLoops(L, SE);
  if (InnerScalar > 0 && !Opts.ProcessUnprofitable) {
    double InnerShare = std::min(1.0, InnerScalar / P->Cost.ScalarCycles);
    double InnerSpeedup =
        1 / (1 - InnerShare + InnerShare * InnerLanes / InnerScalar);
    if (P->Cost.ScalarCycles /
            P->Cost.getIterationCycles(estimateTripCount(L, SE)) <
        tuning::MinOuterLoopGain * InnerSpeedup)
      restrictToShortRows(*P, SE);
  }
  return P;
}

std::string describePlan(const Plan &P, StringRef CounterName) {
  std::string Text = formatv("{0} iterations in lanes", P.Cost.Width);
  if (!CounterName.empty())
    Text += (" (" + CounterName + ")").str();
  auto Mention = [&](bool Applies, StringRef Feature) {
    if (Applies)
      Text += (", " + Feature).str();
  };
  auto HasPlacement = [&](Placement Where) {
    return any_of(P.Arrays.All,
                  [&](const Footprint &Array) { return Array.Where == Where; });
  };
  Mention(any_of(P.Shapes.Order.Loops.getLoopsInPreorder(),
                 [&](const Loop *L) {
                   return P.Shapes.Lanes.isDivergent(L) &&
                          !P.Sequential.contains(*L);
                 }),
          "masked loops");
  Mention(HasPlacement(Placement::Local) || HasPlacement(Placement::Scratch),
          "private arrays");
  Mention(HasPlacement(Placement::Packed), "transposed rows");
  Mention(any_of(P.Shapes.Order.Instructions,
                 [&](const Instruction *I) {
                   return isInexactMathCall(*I) && P.Shapes.isVarying(I) &&
                          !P.Sequential.contains(I) &&
                          hasApproximation(cast<CallInst>(*I), P.Target);
                 }),
          "vector math");
  Mention(!P.Sequential.empty(),
          P.Sequential.isSearch() ? "a search" : "a sequential tail");
  return Text;
}

} // namespace tessera::spmd
