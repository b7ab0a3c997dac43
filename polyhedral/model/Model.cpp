#include "polyhedral/model/Model.h"
#include "polyhedral/model/ArrayPrivatization.h"
#include "polyhedral/model/Invariants.h"
#include "polyhedral/model/LocalArrays.h"
#include "polyhedral/model/Scalars.h"
#include "polyhedral/model/SourceChecks.h"
#include "polyhedral/model/StaleInvariants.h"
#include "polyhedral/model/UniformLengths.h"
#include "polyhedral/support/Calls.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

static constexpr unsigned MaxInstructions = 8000;
static constexpr int MaxStatementOperations = 1000;
static constexpr unsigned MaxLoopDepth = 12;

static void requireSupported(const Region &R) {
  const Function &F = R.getFunction();
  if (F.hasFnAttribute(Attribute::StrictFP))
    throwRejection("it is compiled with strict floating-point semantics");
  if (F.getDataLayout().getPointerSizeInBits() != 64)
    throwRejection("the target's pointers are not 64 bits wide");
  size_t Instructions = 0;
  for (BasicBlock *Block : R.blocks()) {
    Instructions += Block->size();
    if (R.getLoopInfo().getLoopDepth(Block) >=
        R.getLoops().front()->getLoopDepth() + MaxLoopDepth)
      throwRejection("it is more than " + Twine(MaxLoopDepth) + " loops deep");
  }
  if (Instructions > MaxInstructions)
    throwRejection("it has more than " + Twine(MaxInstructions) +
                   " instructions");
}

/// The parameter values for which the deepest loop executes. Other values are
/// not profitable, and leaving them to the original loops simplifies every set.
static isl::set getDeepestLoopParams(Nest &N, const isl::set &All) {
  std::vector<LoopCursor> Loops = collectLoops(N.Root);
  if (Loops.empty() || N.ConservativeMemoryReason)
    return All;
  const Loop &Deepest =
      std::ranges::max_element(Loops, {}, &LoopCursor::getDepth)->getLoop();
  return Deepest.Iterations->params().coalesce();
}

/// Compares `A` and `B` only in the outer iterations in which both loops
/// execute.
static bool haveSameBounds(const isl::set &A, const isl::set &B) {
  if (A.is_equal(B))
    return true;
  unsigned Last = A.tuple_dim() - 1;
  isl::set Both = eliminateDim(A, Last).intersect(eliminateDim(B, Last));
  return !Both.is_empty() && A.intersect(Both).is_equal(B.intersect(Both));
}

/// Gives one `DimensionId` to loops with the same counter name and bounds.
static void unifyDimensionIds(Nest &N) {
  std::vector<LoopCursor> Loops = collectLoops(N.Root);
  for (auto [Index, Later] : enumerate(Loops))
    for (const LoopCursor &Earlier : ArrayRef(Loops).take_front(Index)) {
      if (Later.getLoop().Name != Earlier.getLoop().Name ||
          any_of(Later.OuterLoops, [&](const Loop *L) {
            return L->DimensionId == Earlier.getLoop().DimensionId;
          }))
        continue;
      unsigned Shared =
          std::ranges::mismatch(Earlier.OuterLoops, Later.OuterLoops).in1 -
          Earlier.OuterLoops.begin();
      auto ProjectIterations = [&](const LoopCursor &Cursor) {
        return projectOut(*Cursor.getLoop().Iterations, Shared,
                          Cursor.getDepth() - Shared)
            .intersect_params(N.Assumed);
      };
      if (haveSameBounds(ProjectIterations(Later),
                         ProjectIterations(Earlier))) {
        Later.getLoop().DimensionId = Earlier.getLoop().DimensionId;
        break;
      }
    }
}

/// A kernel holds several copies of each statement, and LLVM's code generator
/// takes quadratic time on a long one.
static void requireShortStatements(const Nest &N) {
  for (const ConstStatementPath &P : collectStatements(N.Root))
    if (auto Count = count_if(P.Stmt->Ops,
                              [](const Operation &Op) {
                                return Op.Kind != Operation::Invariant;
                              });
        Count > MaxStatementOperations)
      throwRejection("the statement" +
                     formatLine(P.Stmt->getEffect().Location) + " has " +
                     Twine(Count) + " operations, and the limit is " +
                     Twine(MaxStatementOperations));
}

/// An inspector loop computes all addresses of an indirect load before the
/// nest, except along loops in which they are known to be invariant.
static void requireCheapInspectors(const Nest &N) {
  std::vector<ConstStatementPath> All = collectStatements(N.Root);
  unsigned Deepest = 0;
  for (const ConstStatementPath &P : All)
    Deepest = std::max(Deepest, P.Stmt->getDepth());
  for (const ConstStatementPath &P : All)
    for (const Operation &Op : P.Stmt->Ops)
      if (Op.Element && N.Arrays[Op.Element->Array].Kind == Array::Indirect &&
          P.Stmt->getDepth() == Deepest &&
          all_of(seq(Deepest), [&](unsigned Dim) {
            return P.Stmt->varies(*Op.Pointer, Dim);
          }))
        throwRejection(
            Op.describe() +
            " is not affine, and a run-time alias check is not profitable");
}

static Nest buildNest(const Region &R, const SourceNames &Names,
                      AAResults &Aliases, isl::ctx Context,
                      const ModelRequest &Request,
                      function_ref<bool(const Instruction &)> MayHoist) {
  Nest N{.Layout = &R.getFunction().getDataLayout(),
         .Leaders =
             findInvariants(R, MayHoist, SmallPtrSet<const Value *, 1>()),
         .ConservativeMemoryReason = Request.ConservativeMemoryReason,
         .Unchecked = Request.Unchecked};
  if (!N.ConservativeMemoryReason && !N.Unchecked) {
    N.UniformLengths = findRowLengths(R, N, Aliases);
    N.UniformLengths.remove_if(
        [&](const Value *V) { return !MayHoist(cast<Instruction>(*V)); });
    if (!N.UniformLengths.empty())
      N.Leaders = findInvariants(R, MayHoist, N.UniformLengths);
  }
  ModelContext Shared(R, Names, N, Context);
  PredicatedBody T = buildPredicatedBody(Shared);
  std::vector<ArrayId> InspectedArrays;
  if (!N.ConservativeMemoryReason) {
    checkHoists(T, Shared, Aliases);
    N.PreventsLoopVectorizer |= reloadsParameter(Shared, Aliases);
    InspectedArrays = findRowsThatMayAliasInvariants(T, Shared, Aliases);
    requireFreshChecks(T, N, !InspectedArrays.empty(), Aliases);
  }
  expandMemIntrinsics(T, Shared);
  delinearizeLoops(T, Shared);
  assumeUnitStrides(T, Shared);
  delinearizeAccesses(T, Shared);
  buildStatements(T, N);
  removeEmptyNodes(N.Root);

  isl::set All = Shared.Syms.getKnownConstraints().space().universe_set();
  N.Assumed = alignParameters(
      Shared.Assumed.getAllowedParameters(getDeepestLoopParams(N, All)),
      All.space());
  if (N.Assumed.is_empty())
    throwRejection("its induction variables or subscripts overflow");
  N.DivisionCount = Shared.Syms.countDivisions();
  alignParameters(N);
  extractCheckInspector(N, T);
  if (!R.hasDirective()) {
    requireShortStatements(N);
    requireCheapInspectors(N);
  }
  N.RowInspector = buildRowInspector(N, InspectedArrays);
  unifyDimensionIds(N);
  eliminateDeadStores(N);
  if (!N.ConservativeMemoryReason && !Request.Unchecked) {
    mapScalarsToArrayElements(N);
    privatizeArrays(N, R);
    requireSharedStackSlots(N, R);
  }
  return N;
}

Nest buildModel(const Region &R, const SourceNames &Names, AAResults &Aliases,
                isl::ctx Context, const ModelRequest &Request) {
  requireSupported(R);
  // In an instrumented nest, any other reject reason may stem from the
  // instrumentation and not from the source.
  std::optional<RejectReason> Instrumented = findInstrumentation(R.blocks());
  if (Instrumented && !Request.ConservativeMemoryReason)
    throwRejection(*Instrumented);
  SmallPtrSet<const Value *, 16> BoundSlice;
  if (Request.Unchecked)
    BoundSlice = collectBoundComputations(R);
  SmallPtrSet<const Value *, 8> NotHoistable;
  auto MayHoist = [&](const Instruction &I) {
    return !NotHoistable.contains(&I) &&
           (!Request.ConservativeMemoryReason || BoundSlice.contains(&I));
  };
  // Each retry adds instructions to `NotHoistable`, and isl's operation budget
  // bounds the retries.
  for (;;)
    try {
      return buildNest(R, Names, Aliases, Context, Request, MayHoist);
    } catch (const CannotHoist &Failure) {
      NotHoistable.insert_range(Failure.Sources);
    } catch (const RejectReason &) {
      if (Instrumented)
        throwRejection(*Instrumented);
      throw;
    }
}

} // namespace tessera
