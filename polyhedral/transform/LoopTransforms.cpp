#include "polyhedral/transform/LoopTransforms.h"
#include <map>

using namespace llvm;

namespace tessera {

static isl::multi_aff buildSubstitution(const isl::space &Space, unsigned Dims,
                                        unsigned Dim, const isl::aff &Old) {
  std::vector<isl::aff> Variables = makeVariables(Space, Dims);
  Variables[Dim] =
      Old.pullback(makeMultiAff(Space, makeVariables(Space, Dim + 1)));
  return makeMultiAff(Space, Variables);
}

void substituteVariable(Node &Root, unsigned Dim, const isl::aff &Old) {
  if (Statement *S = Root.getStatement()) {
    S->substitute(
        buildSubstitution(S->Domain.space(), S->getDepth(), Dim, Old));
    return;
  }
  Loop &L = *Root.getLoop();
  if (L.Iterations && L.Iterations->tuple_dim() > Dim)
    L.Iterations = L.Iterations->preimage(buildSubstitution(
        L.Iterations->space(), L.Iterations->tuple_dim(), Dim, Old));
  for (Node &Child : L.Children)
    substituteVariable(Child, Dim, Old);
}

void normalizeLoopStrides(Nest &N, unsigned Root) {
  for (const StatementPath &P :
       collectStatementsUnder(findLoop(N, Root).getLoop())) {
    if (P.Loops.back()->Children.size() > 1 ||
        !P.Stmt->Domain.involves_locals())
      continue;
    unsigned Dim = P.Stmt->getDepth() - 1;
    isl_stride_info *StrideInfo =
        isl_set_get_stride_info(P.Stmt->Domain.get(), static_cast<int>(Dim));
    isl_val *Length = isl_stride_info_get_stride(StrideInfo);
    isl_aff *Start = isl_stride_info_get_offset(StrideInfo);
    isl_stride_info_free(StrideInfo);
    isl::val Stride = isl::manage(Length);
    isl::aff Offset = isl::manage(Start);
    if (Stride.is_one())
      continue;
    P.Loops.back()->Iterations.reset();
    substituteVariable(findLoop(N, P.Loops.back()->Id).getNode(), Dim,
                       makeVariable(N.getSpace(Dim + 1), Dim)
                           .scale(Stride)
                           .add(Offset.mod(Stride)));
  }
}

void reverseLoop(Nest &N, unsigned Id) {
  LoopCursor Cursor = findLoop(N, Id);
  unsigned Dim = Cursor.getDepth();
  substituteVariable(
      (*Cursor.Siblings)[Cursor.Index], Dim,
      makeVariable(N.getSpace(Dim + 1), Dim)
          .neg()
          .add_constant(std::max<int64_t>(Cursor.getLoop().Extent - 1, 0)));
}

void skewLoop(Nest &N, unsigned Outer, unsigned Inner, int64_t Factor) {
  LoopCursor Cursor = findLoop(N, Inner);
  auto *OuterLoop =
      find_if(Cursor.OuterLoops, [&](Loop *L) { return L->Id == Outer; });
  if (OuterLoop == Cursor.OuterLoops.end())
    throwRejection("the second loop is not inside the first");
  unsigned Dim = Cursor.getDepth();
  isl::space Space = N.getSpace(Dim + 1);
  substituteVariable(
      (*Cursor.Siblings)[Cursor.Index], Dim,
      makeVariable(Space, Dim)
          .sub(makeVariable(Space, OuterLoop - Cursor.OuterLoops.begin())
                   .scale(Factor)));
  Cursor.getLoop().Extent = 0;
}

void fuseLoops(Nest &N, ArrayRef<unsigned> Ids) {
  for (unsigned Id : drop_begin(Ids)) {
    LoopCursor First = findLoop(N, Ids.front());
    LoopCursor Second = findLoop(N, Id);
    if (First.Siblings != Second.Siblings || First.Index >= Second.Index)
      throwRejection("the loops do not follow one another in one body");
    Loop &Fused = First.getLoop();
    Loop &Other = Second.getLoop();
    Fused.Iterations = getIterations(Fused, First.getDepth())
                           .unite(getIterations(Other, First.getDepth()))
                           .coalesce();
    Fused.Extent =
        Fused.Extent && Other.Extent ? std::max(Fused.Extent, Other.Extent) : 0;
    if (Fused.Kind == Loop::Sequential)
      Fused.Kind = Other.Kind;
    append_range(Fused.Packs, Other.Packs);
    std::ranges::move(Other.Children, std::back_inserter(Fused.Children));

    auto Begin = First.Siblings->begin();
    std::rotate(Begin + First.Index, Begin + First.Index + 1,
                Begin + Second.Index);
    First.Siblings->erase(Begin + Second.Index);
  }
}

std::vector<unsigned> distributeLoop(Nest &N, unsigned Id,
                                     ArrayRef<unsigned> Parts) {
  LoopCursor Cursor = findLoop(N, Id);
  Body Children = std::exchange(Cursor.getLoop().Children, {});
  std::map<unsigned, Loop> Loops;
  for (auto [Part, Child] : zip_equal(Parts, Children))
    Loops.try_emplace(Part, Cursor.getLoop())
        .first->second.Children.push_back(std::move(Child));

  Body Split;
  std::vector<unsigned> Ids;
  for (Loop &L : make_second_range(Loops)) {
    if (!Ids.empty())
      L.Id = ++N.LoopCount;
    Ids.push_back(L.Id);
    Split.emplace_back(std::move(L));
  }
  auto InsertPoint =
      Cursor.Siblings->erase(Cursor.Siblings->begin() + Cursor.Index);
  Cursor.Siblings->insert(InsertPoint, std::make_move_iterator(Split.begin()),
                          std::make_move_iterator(Split.end()));
  return Ids;
}

namespace {

class LoopSinker {
public:
  LoopSinker(Nest &N, unsigned Depth, ArrayRef<Loop> Prototypes)
      : N(N), Depth(Depth), Prototypes(Prototypes) {}
  void sinkInto(Body Nodes, Body &Output);

private:
  const Loop *findPrototype(unsigned DimId) const {
    const Loop *Found = find_if(
        Prototypes, [&](const Loop &L) { return L.DimensionId == DimId; });
    return Found == Prototypes.end() ? nullptr : Found;
  }
  void reorderVariables(Statement &S) const;
  Node wrapStatements(Body Statements);

  Nest &N;
  unsigned Depth;
  ArrayRef<Loop> Prototypes;
  /// The dimension IDs of the loops that enclose the current node.
  SmallVector<unsigned, 8> DimensionIds;
};

} // namespace

void LoopSinker::reorderVariables(Statement &S) const {
  unsigned FirstSunk = Depth + count_if(DimensionIds, [&](unsigned F) {
                         return !findPrototype(F);
                       });
  isl::space Space = N.getSpace(FirstSunk + Prototypes.size());
  std::vector<isl::aff> Old = makeVariables(Space, Depth);
  unsigned Next = Depth;
  for (unsigned DimId : DimensionIds) {
    const Loop *Prototype = findPrototype(DimId);
    Old.push_back(makeVariable(
        Space,
        Prototype ? FirstSunk + (Prototype - Prototypes.begin()) : Next++));
  }
  S.substitute(makeMultiAff(Space, Old));
  for (auto [Position, Prototype] : enumerate(Prototypes))
    if (!is_contained(DimensionIds, Prototype.DimensionId))
      S.Domain = boundDim(S.Domain, FirstSunk + Position, 0, 0);
}

Node LoopSinker::wrapStatements(Body Statements) {
  for (Loop L : reverse(Prototypes)) {
    L.Id = ++N.LoopCount;
    if (!is_contained(DimensionIds, L.DimensionId))
      L.Extent = L.VectorWidth = 1;
    L.Children = std::exchange(Statements, {});
    Statements.emplace_back(std::move(L));
  }
  return std::move(Statements.front());
}

void LoopSinker::sinkInto(Body Nodes, Body &Output) {
  Body Pending;
  auto FlushPending = [&] {
    if (!Pending.empty())
      Output.push_back(wrapStatements(std::exchange(Pending, {})));
  };
  for (Node &Child : Nodes) {
    if (Statement *S = Child.getStatement()) {
      reorderVariables(*S);
      Pending.push_back(std::move(Child));
      if (Prototypes.front().isPoint())
        FlushPending();
      continue;
    }
    FlushPending();
    Loop &L = *Child.getLoop();
    bool ShouldSink = findPrototype(L.DimensionId);
    DimensionIds.push_back(L.DimensionId);
    sinkInto(std::exchange(L.Children, {}), ShouldSink ? Output : L.Children);
    DimensionIds.pop_back();
    L.Iterations.reset();
    if (!ShouldSink)
      Output.push_back(std::move(Child));
  }
  FlushPending();
}

void sinkLoops(Nest &N, unsigned Id, ArrayRef<Loop> Prototypes) {
  LoopCursor Cursor = findLoop(N, Id);
  Body &Children = Cursor.getLoop().Children;
  LoopSinker(N, Cursor.getDepth() + 1, Prototypes)
      .sinkInto(std::exchange(Children, {}), Children);
}

} // namespace tessera
