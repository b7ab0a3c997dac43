#include "polyhedral/plan/PlanEditor.h"
#include "polyhedral/dependences/Distribution.h"
#include "polyhedral/plan/ArrayMarkers.h"
#include "polyhedral/search/Planner.h"
#include "polyhedral/transform/ArrayPromotion.h"
#include "polyhedral/transform/LoopTransforms.h"

using namespace llvm;

namespace tessera {

/// Per directive stack. With more, LLVM's passes take exponential time.
static constexpr unsigned MaxTilings = 6;

LoopOutline PlanEditor::getOutline() {
  auto IsOutside = [&](const Loop *L) {
    return State.Stack.OutsideLoops.contains(L->Id);
  };
  std::vector<StatementPath> Statements = collectStatements(Tree.Root);
  std::ranges::sort(Statements, {},
                    [](const StatementPath &P) { return P.Stmt->getWeight(); });
  // For each loop, the rank of the heaviest statement directly inside it.
  DenseMap<const Loop *, unsigned> Weights;
  unsigned Rank = 0;
  for (auto [Index, P] : enumerate(Statements)) {
    Rank +=
        Index && Statements[Index - 1].Stmt->getWeight() < P.Stmt->getWeight();
    if (!P.Loops.empty())
      Weights[P.Loops.back()] = Rank;
  }
  LoopOutline Outline{.Subject = State.Stack.Subject};
  for (const LoopCursor &Cursor : collectLoops(Tree.Root)) {
    const Loop *L = &Cursor.getLoop();
    Outline.Loops.push_back(
        {.Id = L->Id,
         .Depth = Cursor.getDepth(),
         .IsInScope = !IsOutside(L) || !all_of(Cursor.OuterLoops, IsOutside),
         .Weight = Weights.lookup(L)});
  }
  return Outline;
}

LoopIdList PlanEditor::renameLoop(unsigned Id, const std::string &Name) {
  unsigned DimensionId = getLoop(Id).DimensionId;
  LoopIdList Renamed;
  for (const LoopCursor &Cursor : collectLoops(Tree.Root))
    if (Loop &L = Cursor.getLoop();
        L.Id == Id || (L.Extent && L.DimensionId == DimensionId)) {
      L.Name = Name;
      Renamed.push_back(L.Id);
    }
  return Renamed;
}

void PlanEditor::notifyReplaced(unsigned Old, unsigned New) {
  if (State.Stack.Subject == Old)
    State.Stack.Subject = New;
}

TilingOptions PlanEditor::getTilingOptions(const Loop &Root) const {
  const Options &Opts = Context.Opts;
  if (!(Root.Extent ? Opts.SecondLevel : Opts.FirstLevel).IsolateComplete)
    return {true, 0};
  return {true, Opts.CompleteTileDims
                    ? static_cast<unsigned>(std::min<int64_t>(
                          Opts.CompleteTileDims, MaxLoopDepth))
                    : MaxLoopDepth};
}

void PlanEditor::requireAnalysis() {
  if (const auto &Rejection = Tree.ConservativeMemoryReason)
    throwRejection(Rejection->Message, Rejection->Advice);
}

static bool containsRegisterTile(const Loop &L) {
  return L.HoldsRegisterTile || any_of(L.Children, [](const Node &Child) {
           return Child.getLoop() && containsRegisterTile(*Child.getLoop());
         });
}

static void countTiling(StackState &Stack) {
  if (++Stack.TilingCount > MaxTilings)
    throwRejection("at most " + Twine(MaxTilings) +
                   " 'tile' directives can apply to one loop");
}

void PlanEditor::tileAutomatically(unsigned Id) {
  countTiling(State.Stack);
  requireAnalysis();
  if (Id == State.PlannedLoop || containsRegisterTile(getLoop(Id)))
    throwRejection("Tessera has planned these loops already");
  Result<unsigned> First = planLoop(State.Current, Id, Context);
  if (!First)
    throwRejection(First.error());
  State.PlannedLoop = *First;
  notifyReplaced(Id, *First);
  State.Stack.FirstPointLoop = State.Stack.Subject;
}

LoopIdList PlanEditor::tile(ArrayRef<unsigned> Band, ArrayRef<int64_t> Sizes) {
  countTiling(State.Stack);
  SmallVector<TileDim> Dims;
  for (auto [Id, Size] : zip_equal(Band, Sizes))
    Dims.push_back({getLoop(Id).DimensionId, Size});
  std::vector<unsigned> Floors = tileLoops(
      Tree, Band.front(), Dims, getTilingOptions(getLoop(Band.front())));
  notifyReplaced(Band.front(), Floors.front());
  State.Stack.FirstPointLoop = Band.front();
  return to_vector(Floors);
}

void PlanEditor::pack(ArrayRef<unsigned> Loops) {
  requireAnalysis();
  if (!Context.Opts.hasHeap() && (Context.Opts.MaxStackBytes >= 0 || D.OnHeap))
    throwRejection("a freestanding program has no heap for the buffer",
                   "use -fpolly-allocator=custom");
  bool Movable = D.Loops.empty() && State.Stack.FirstPointLoop;
  for (const ArrayMarker &Marker : Markers) {
    std::vector<ArrayId> Arrays = findArraysForMarker(Tree, Marker);
    if (Arrays.empty())
      throwRejection("the loops do not index '" + Marker.Name + "'");
    for (ArrayId Id : Arrays) {
      Tree.Arrays[Id].Name = Marker.Name;
      PackRequest Request{
          Id, Movable, D.OnHeap, D.Alignment, PackRequest::AllAccesses, &D};
      // The planner may already have requested a copy of this array.
      bool IsAttached = false;
      for (const LoopCursor &Cursor : collectLoops(Tree.Root))
        for (PackRequest &Existing : Cursor.getLoop().Packs)
          if (Movable && Existing.Movable && Existing.Array == Id) {
            Existing = Request;
            IsAttached = true;
          }
      if (IsAttached)
        continue;
      for (unsigned Target :
           Movable ? ArrayRef(*State.Stack.FirstPointLoop) : Loops)
        if (Loop &L = getLoop(Target); !collectUses(L.Children, Id).empty()) {
          L.Packs.push_back(Request);
          IsAttached = true;
        }
      if (!IsAttached)
        throwRejection("the loop does not access '" + Marker.Name + "'");
    }
  }
}

void PlanEditor::interchange(ArrayRef<unsigned> OldOrder,
                             ArrayRef<unsigned> NewOrder) {
  unsigned Root = OldOrder.front();
  LoopCursor Last = findLoop(Tree, OldOrder.back());
  Last.OuterLoops.push_back(&Last.getLoop());

  // Loops between the permuted ones keep their positions.
  SmallVector<TileDim> Dims;
  for (const Loop *L :
       drop_begin(Last.OuterLoops, findLoop(Tree, Root).getDepth())) {
    if (is_contained(OldOrder, L->Id))
      L = &getLoop(NewOrder.consume_front());
    Dims.push_back({L->DimensionId, 0});
  }
  notifyReplaced(Root, tileLoops(Tree, Root, Dims).front());
}

unsigned PlanEditor::unroll(unsigned Id) {
  LoopCursor Cursor = findLoop(Tree, Id);
  int64_t Factor = D.Factor.value_or(Cursor.getLoop().Extent);
  if (!Factor) {
    // The bounds may depend on outer loops, if their difference is bounded.
    Factor = computeMaxInnermostExtent(
                 getIterations(Cursor.getLoop(), Cursor.getDepth()))
                 .value_or(0);
    if (!Factor)
      throwRejection("the number of iterations is not a constant",
                     "give a factor");
  }
  if (Factor > MaxUnrolledStatements)
    throwRejection("the loop has " + Twine(Factor) +
                   " iterations, and the limit is " +
                   Twine(MaxUnrolledStatements));

  Loop Old{.DimensionId = Cursor.getLoop().DimensionId,
           .Name = Cursor.getLoop().Name};
  unsigned Floor =
      tileLoops(Tree, Id, {{Old.DimensionId, Factor}}, {true, 1}).front();
  Loop &Outer = getLoop(Floor);
  Outer.IsFloor = false;
  Outer.Name = Old.Name;
  Loop &Copies = getLoop(Id);
  Copies.Kind = Old.Kind = Loop::Unrolled;
  Copies.Name = Old.Name += "_copy";
  Old.Extent = Factor;
  if (D.Kind == DirectiveKind::UnrollAndJam)
    sinkLoops(Tree, Floor, Old);
  notifyReplaced(Id, Floor);
  return Floor;
}

void PlanEditor::skew(unsigned Outer, unsigned Inner) {
  skewLoop(Tree, Outer, Inner, D.Factor.value_or(1));
}

void PlanEditor::fuse(ArrayRef<unsigned> Loops) {
  fuseLoops(Tree, Loops);
  // A nested loop must not share the dimension ID of the fused loop.
  Loop &Fused = getLoop(Loops.front());
  unsigned NewDimensionId = ++Tree.LoopCount;
  for (const LoopCursor &Inner : collectLoops(Fused.Children))
    if (Inner.getLoop().DimensionId == Fused.DimensionId)
      Inner.getLoop().DimensionId = NewDimensionId;
  for (unsigned Id : Loops)
    notifyReplaced(Id, Loops.front());
}

static SourcePosition getSourcePosition(const DebugLoc &Location) {
  const DILocation *Loc = getOutermostLocation(Location);
  return Loc ? std::pair(Loc->getLine(), Loc->getColumn()) : std::pair(0U, 0U);
}

/// The parts of a split loop share its location, so a later part starts at the
/// split before its first statement.
static SourcePosition findStart(Node &Child,
                                const std::set<SourcePosition> &AppliedSplits) {
  if (!Child.getLoop())
    return getSourcePosition(Child.getStatement()->getEffect().Location);
  SourcePosition Start = getSourcePosition(Child.getLoop()->Location);
  std::set<SourcePosition> Statements;
  for (const StatementPath &P : collectStatementsUnder(*Child.getLoop()))
    Statements.insert(getSourcePosition(P.Stmt->getEffect().Location));
  auto First = Statements.lower_bound(Start);
  for (SourcePosition Split : AppliedSplits)
    if (First != Statements.end() && Split <= *First)
      Start = std::max(Start, Split);
  return Start;
}

std::map<unsigned, unsigned> PlanEditor::distribute(unsigned Id) {
  LoopCursor Cursor = findLoop(Tree, Id);
  std::vector<unsigned> Parts;
  if (D.SplitAt.empty()) {
    Parts = StatementGraph(Tree, Context.Deps, Cursor).partitionChildren();
  } else {
    for (Node &Child : Cursor.getLoop().Children) {
      SourcePosition Position = findStart(Child, State.AppliedSplits);
      Parts.push_back(count_if(D.SplitAt, [&](const DebugLoc &Start) {
        return getSourcePosition(Start) <= Position;
      }));
    }
    for (const DebugLoc &Split : D.SplitAt)
      State.AppliedSplits.insert(getSourcePosition(Split));
  }
  if (Parts.size() < 2)
    throwRejection("the body is a single statement or loop");
  if (all_equal(Parts))
    throwRejection(!D.SplitAt.empty()
                       ? "'split_at' produces an empty loop"
                       : "each part of the body depends on a later one");
  std::vector<unsigned> Ids = distributeLoop(Tree, Id, Parts);
  std::set<unsigned> Indices(Parts.begin(), Parts.end());
  std::map<unsigned, unsigned> Loops;
  for (auto [Index, Part] : zip_equal(Indices, Ids)) {
    Loop &L = getLoop(Part);
    erase_if(L.Packs, [&](const PackRequest &Request) {
      return collectUses(L.Children, Request.Array).empty();
    });
    if (!D.Ids.empty())
      L.DimensionId = ++Tree.LoopCount;
    Loops[Index] = Part;
  }
  return Loops;
}

void PlanEditor::parallelize(unsigned Id) {
  if (Tree.HasLocalArrays && D.Unchecked)
    throwRejection("the threads would share an array that the body declares");
  if (Tree.HasThreadDependentCall && !D.Unchecked)
    throwRejection("a call in the loop may return a thread-local address");
  getLoop(Id).Kind = Loop::Parallel;
}

void PlanEditor::updateLoops(ArrayRef<unsigned> Loops) {
  if (D.Kind == DirectiveKind::Pack)
    return pack(Loops);
  for (unsigned Id : Loops)
    if (D.Kind == DirectiveKind::Parallelize)
      parallelize(Id);
    else if (D.Kind == DirectiveKind::Reverse)
      reverseLoop(Tree, Id);
}

} // namespace tessera
