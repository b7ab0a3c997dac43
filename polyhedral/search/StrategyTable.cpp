#include "polyhedral/search/StrategyTable.h"
#include "polyhedral/plan/Scratch.h"
#include "polyhedral/plan/TileSearch.h"

using namespace llvm;

namespace tessera {

extern const Strategy BlockedFactorization, Contraction, DependenceVersioning,
    Distribution, FiniteSpeculation, IndexSetSplitting, InnerLoops,
    InnerVectorization, Interchange, LeftLookingBlocks, OuterVectorization,
    PipelinedBlocks, PredicateSpeculation, ReductionSkewing, SkewedUnrollAndJam,
    StripDistribution, StripFusion, TailFolding, TimeTiling, Untiling,
    WavefrontVectorization;

namespace {

/// Properties of a loop. A row of the table requires some and excludes others.
enum Trait : uint8_t {
  None = 0,
  /// Another strategy has cut the loop down to one block.
  InBlock = 1 << 0,
  /// No operation of the innermost body varies with it, as with a time loop.
  IsRepetition = 1 << 1,
  /// It is a contraction on an array that is private to its iterations, or to
  /// those of an inner loop.
  OwnsScratch = 1 << 2,
  InnerLoopOwnsScratch = 1 << 3,
  /// No loop has it: the planner names these strategies.
  IsRequested = 1 << 4,
};

struct Row {
  const Strategy &Entry;
  unsigned Required;
  unsigned Excluded;
};

/// The strategies without an estimate are tried first, in this order. The order
/// of the others only breaks ties.
const Row Table[] = {
    {Untiling, None, InBlock},
    {PredicateSpeculation, None, InBlock},
    {FiniteSpeculation, None, InBlock},
    {ReductionSkewing, None, InBlock},
    {PipelinedBlocks, None, InBlock},
    {StripDistribution, OwnsScratch, IsRepetition},
    {TimeTiling, None, InBlock},
    {BlockedFactorization, None, InBlock | IsRepetition | InnerLoopOwnsScratch},
    {Contraction, None, IsRepetition | InnerLoopOwnsScratch},
    {LeftLookingBlocks, None, InBlock | IsRepetition | InnerLoopOwnsScratch},
    {InnerVectorization, None, InBlock | IsRepetition},
    {OuterVectorization, None, IsRepetition | InnerLoopOwnsScratch},
    {WavefrontVectorization, None, IsRepetition},
    {SkewedUnrollAndJam, None, IsRepetition},
    {IndexSetSplitting, None, IsRepetition},
    {Interchange, None, IsRepetition},
    {Distribution, None, IsRepetition | InnerLoopOwnsScratch},
    {InnerLoops, None, None},
    {DependenceVersioning, IsRequested, None},
    {StripFusion, IsRequested, None},
    {TailFolding, IsRequested, None},
};

} // namespace

static unsigned computeTraits(Nest &N, const LoopNestInfo &Info,
                              const PlanContext &Context) {
  unsigned Traits = Context.IsInBlock ? InBlock : None;
  if (none_of(Info.Ops, [](const OperationInfo &Op) { return Op.varies(0); }))
    return Traits | IsRepetition;
  if (looksLikeContraction(Info, Context))
    if (std::optional<unsigned> Owner = findScratchOwner(N, Info.getRootId()))
      Traits |= Owner == Info.getRootId() ? OwnsScratch : InnerLoopOwnsScratch;
  return Traits;
}

std::vector<const Strategy *> selectStrategies(Nest &N,
                                               const LoopNestInfo &Info,
                                               const PlanContext &Context) {
  unsigned Traits = computeTraits(N, Info, Context);
  std::vector<const Strategy *> Selected;
  for (const auto &[Entry, Required, Excluded] : Table)
    if ((Traits & Required) == Required && !(Traits & Excluded))
      Selected.push_back(&Entry);
  return Selected;
}

const Strategy &getStrategy(StringRef Name) {
  const Row *Found =
      find_if(Table, [&](const Row &R) { return R.Entry.Name == Name; });
  if (Found == std::end(Table))
    throwRejection(
        makeInternalError("there is no strategy named '" + Name + "'"));
  return Found->Entry;
}

} // namespace tessera
