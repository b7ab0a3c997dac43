#include "polyhedral/transform/ArrayPromotion.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

SmallVector<unsigned> ArrayUse::getVaryingDims() const {
  SmallVector<unsigned> Dims;
  for (unsigned Dim = getScopeDepth(); Dim < Stmt->getDepth(); ++Dim)
    if (!getOperation().Element
            ? Stmt->varies(Id, Dim)
            : getOperation().Element->involves(Dim) ||
                  (getOperation().Pointer &&
                   Stmt->varies(*getOperation().Pointer, Dim)))
      Dims.push_back(Dim);
  return Dims;
}

static std::vector<isl::pw_aff> getOuterVariables(const ArrayUse &U) {
  std::vector<isl::pw_aff> Outer;
  append_range(Outer, makeVariables(U.Stmt->Domain.space(), U.getScopeDepth()));
  return Outer;
}

isl::map ArrayUse::computeFootprint() const {
  return Stmt->getAccessRelation(getOperation())
      .apply_domain(makeGraph(Stmt->Domain, getOuterVariables(*this)));
}

std::vector<ArrayUse> collectUses(MutableArrayRef<Node> Scope, ArrayId Id) {
  std::vector<ArrayUse> Uses;
  for (Node &Child : Scope) {
    std::vector<StatementPath> Paths =
        Child.getLoop()
            ? collectStatements(Child.getLoop()->Children)
            : std::vector<StatementPath>{{Child.getStatement(), {}}};
    for (StatementPath &P : Paths) {
      if (Child.getLoop())
        P.Loops.insert(P.Loops.begin(), Child.getLoop());
      for (auto [Position, Op] : enumerate(P.Stmt->Ops))
        if (Op.Element && Op.Element->Array == Id)
          Uses.push_back({P.Stmt, static_cast<OpId>(Position), P.Loops, {}});
    }
  }
  return Uses;
}

bool hasConflict(const ArrayUse &A, const ArrayUse &B) {
  return (A.getOperation().writes() || B.getOperation().writes()) &&
         !A.computeFootprint().is_disjoint(B.computeFootprint());
}

/// { [outer, `Dims`] -> [the statement's variables] }, with all other variables
/// zero.
static isl::multi_aff buildEmbedding(const ArrayUse &U,
                                     ArrayRef<unsigned> Dims) {
  isl::space Space =
      makeSetSpace(U.Stmt->Domain.space(), U.getScopeDepth() + Dims.size());
  std::vector<isl::aff> Old = makeVariables(Space, U.getScopeDepth());
  Old.resize(U.Stmt->getDepth(), makeConstant(Space, 0));
  for (auto [Position, Dim] : enumerate(Dims))
    Old[Dim] = makeVariable(Space, U.getScopeDepth() + Position);
  return makeMultiAff(Space, Old);
}

std::vector<std::vector<ArrayUse>>
groupByAccessPattern(ArrayRef<ArrayUse> Uses) {
  struct Pattern {
    SmallVector<unsigned> DimensionIds;
    Access Element;
    Type *Value;
  };
  std::vector<Pattern> Patterns;
  std::vector<std::vector<ArrayUse>> Groups;
  for (const ArrayUse &U : Uses) {
    SmallVector<unsigned> Dims = U.getVaryingDims();
    Pattern P{{}, *U.getOperation().Element, U.getOperation().Type};
    for (unsigned Dim : Dims)
      P.DimensionIds.push_back(U.Loops[Dim - U.getScopeDepth()]->DimensionId);
    for (isl::pw_aff &Subscript : P.Element.Subscripts)
      Subscript = Subscript.pullback(buildEmbedding(U, Dims));
    // The subscripts of an indirect load do not identify its elements.
    size_t Index = find_if(Patterns,
                           [&](const Pattern &Other) {
                             return (!U.getOperation().Pointer ||
                                     !P.Element.Subscripts.empty()) &&
                                    Other.DimensionIds == P.DimensionIds &&
                                    Other.Value == P.Value &&
                                    Other.Element.hasSamePattern(P.Element);
                           }) -
                   Patterns.begin();
    if (Index == Patterns.size()) {
      Patterns.push_back(std::move(P));
      Groups.emplace_back();
    }
    Groups[Index].push_back(U);
  }
  return Groups;
}

/// Returns a statement that computes the value of `U`. A store becomes a load.
static std::optional<Statement> buildFetch(const ArrayUse &U) {
  Statement Copy = *U.Stmt;
  isl::set UseDomain = Copy.getDomain(U.getOperation());
  if (Operation &Op = Copy.Ops[U.Id]; Op.Element) {
    Op.Kind = Operation::Load;
    Op.Operands.clear();
    Op.Predicate.reset();
  }
  Statement Fetch = Copy.extractSlice(U.Id);
  Fetch.ToOriginal.reset();
  Fetch.CompleteTiles.clear();
  for (Operation &Op : Fetch.Ops) {
    if (Op.Kind == Operation::Test)
      continue;
    if (Op.Predicate || (Op.Domain && !UseDomain.is_subset(*Op.Domain)))
      return std::nullopt;
    Op.Domain.reset();
  }
  return Fetch;
}

/// { [outer loop variables, coordinates] }
static isl::set computeBufferIndices(const ArrayUse &U) {
  std::vector<isl::pw_aff> Indices = getOuterVariables(U);
  append_range(Indices, U.Coordinates);
  return makeGraph(U.Stmt->getDomain(U.getOperation()), Indices).range();
}

bool containsWrite(ArrayRef<ArrayUse> Uses) {
  return any_of(Uses,
                [](const ArrayUse &U) { return U.getOperation().writes(); });
}

std::optional<BufferLayout> layOutByLoops(Nest &N, std::vector<ArrayUse> Uses) {
  for (ArrayUse &U : Uses)
    for (unsigned Dim : U.getVaryingDims())
      U.Coordinates.emplace_back(makeVariable(U.Stmt->Domain.space(), Dim));
  const ArrayUse &First = Uses.front();
  std::optional<Statement> Fetch = buildFetch(First);
  // An index array that is promoted in an inner scope is not available yet.
  if (!Fetch || any_of(drop_end(Fetch->Ops), [&](const Operation &Op) {
        return Op.Element &&
               N.Arrays[Op.Element->Array].ScopeDepth > First.getScopeDepth();
      }))
    return std::nullopt;
  SmallVector<unsigned> Dims = First.getVaryingDims();
  Fetch->substitute(buildEmbedding(First, Dims));

  BufferLayout Result{Uses, *Fetch, {}};
  for (unsigned Dim : Dims) {
    const Loop &UseLoop = *First.Loops[Dim - First.getScopeDepth()];
    Loop &Axis = Result.Axes.emplace_back(N.createLoop(UseLoop.Name));
    Axis.DimensionId = UseLoop.DimensionId;
    Axis.Extent = UseLoop.Extent;
    Axis.VectorWidth = UseLoop.VectorWidth;
    Axis.Kind = UseLoop.isPoint() ? UseLoop.Kind : Loop::Sequential;
  }
  if (!containsWrite(Uses))
    return Result;

  Result.Fetch.Domain = computeBufferIndices(First);
  for (const ArrayUse &U : drop_begin(Uses))
    Result.Fetch.Domain = Result.Fetch.Domain.unite(computeBufferIndices(U));
  isl::map Elements = Result.Fetch.getAccessRelation(Result.Fetch.getEffect());
  isl::map SameElementPairs = restrictToEqualPrefix(
      Elements.apply_range(Elements.reverse()), First.getScopeDepth());
  if (!SameElementPairs.is_subset(Result.Fetch.Domain.identity()))
    return std::nullopt;
  return Result;
}

std::optional<BufferLayout> layOutBySubscripts(Nest &N,
                                               std::vector<ArrayUse> Uses) {
  const ArrayUse First = Uses.front();
  if (any_of(Uses, [&](const ArrayUse &U) {
        return U.getOperation().Pointer ||
               U.getOperation().Element->Width != 1 ||
               U.getOperation().Type != First.getOperation().Type;
      }))
    return std::nullopt;

  unsigned Depth = First.getScopeDepth();
  Access Element = *First.getOperation().Element;
  isl::space Space = N.getSpace(Depth + Element.Subscripts.size());
  SmallVector<unsigned> Order =
      to_vector(seq<unsigned>(Element.Subscripts.size()));
  std::ranges::stable_partition(Order, [&](unsigned Dim) {
    return none_of(Uses, [&](const ArrayUse &U) {
      return U.variesAcrossLanes() &&
             involvesDims(U.getOperation().Element->Subscripts[Dim],
                          U.Stmt->getDepth() - 1);
    });
  });
  std::vector<Loop> Axes;
  for (auto [Position, Dim] : enumerate(Order)) {
    // The outer loops' part of the subscript is invariant in the scope.
    isl::pw_aff Origin = makeConstant(N.getSpace(Depth), 0);
    for (const ArrayUse &U : Uses)
      if (!involvesDims(Origin, 0, Depth))
        Origin =
            getSingleAff(U.getOperation().Element->Subscripts[Dim].pullback(
                             buildEmbedding(U, {})))
                .value_or(makeConstant(N.getSpace(Depth), 0));
    for (ArrayUse &U : Uses)
      U.Coordinates.push_back(U.getOperation().Element->Subscripts[Dim].sub(
          appendDims(Origin, U.Stmt->getDepth())));
    Element.Subscripts[Dim] = appendDims(Origin, Depth + Order.size())
                                  .add(makeVariable(Space, Depth + Position));
    Axes.push_back(N.createLoop("element"));
  }
  Statement Fetch{Space.universe_set()};
  Fetch.addOperation(Operation::createLoad(First.getOperation().Type, Element));
  return BufferLayout{std::move(Uses), std::move(Fetch), std::move(Axes)};
}

/// Adds to `S` a test of whether the values `Old` and `New` differ in any bit.
static OpId addBitwiseNotEqual(Statement &S, OpId Old, OpId New) {
  Type *Value = S.Ops[Old].Type;
  if (Value->isFloatingPointTy()) {
    Type *Bits =
        IntegerType::get(Value->getContext(), Value->getPrimitiveSizeInBits());
    Old = S.addOperation(
        Operation::createCompute(Instruction::BitCast, Bits, {Old}));
    New = S.addOperation(
        Operation::createCompute(Instruction::BitCast, Bits, {New}));
  }
  return S.addOperation(Operation::createCompute(
      Instruction::ICmp, Type::getInt1Ty(Value->getContext()), {Old, New}));
}

std::optional<CopyStatements> buildCopyStatements(const BufferLayout &L,
                                                  ArrayId Storage) {
  isl::space Space = L.Fetch.Domain.space();
  isl::set Unconditional = isl::set::empty(Space);
  isl::set Accessed = Unconditional;
  isl::set Written = Unconditional;
  bool HasRead = false;
  bool HasPredicatedWrite = false;
  for (const ArrayUse &U : L.Uses) {
    isl::set Indices = computeBufferIndices(U);
    Accessed = Accessed.unite(Indices);
    if (!U.getOperation().Predicate)
      Unconditional = Unconditional.unite(Indices);
    if (U.getOperation().writes())
      Written = Written.unite(Indices);
    HasRead |= !U.getOperation().writes();
    HasPredicatedWrite |=
        U.getOperation().writes() && U.getOperation().Predicate;
  }
  Type *Value = L.Fetch.getEffect().Type;
  if (!Accessed.is_subset(Unconditional) ||
      (HasPredicatedWrite && !Value->isIntOrPtrTy() &&
       !Value->isFloatingPointTy()))
    return std::nullopt;

  Access BufferElement{.Array = Storage};
  unsigned Depth = L.Uses.front().getScopeDepth();
  for (unsigned Dim = Depth; Dim < L.Fetch.getDepth(); ++Dim)
    BufferElement.Subscripts.emplace_back(makeVariable(Space, Dim));
  OpId Fetched = L.Fetch.Ops.size() - 1;

  CopyStatements Result;
  if (HasRead || HasPredicatedWrite) {
    Result.CopyIn = L.Fetch;
    Result.CopyIn->Domain = Unconditional.coalesce();
    Result.CopyIn->addOperation(
        Operation::createStore(Value, BufferElement, Fetched));
  }
  if (containsWrite(L.Uses)) {
    Statement &Out = Result.CopyOut.emplace(L.Fetch);
    Out.Domain = Written.coalesce();
    Operation Store = Out.getEffect();
    Store.Kind = Operation::Store;
    Store.Operands = {
        Out.addOperation(Operation::createLoad(Value, BufferElement))};
    // Store only the elements that changed: the others may be in read-only
    // memory.
    if (HasPredicatedWrite)
      Store.Predicate = addBitwiseNotEqual(Out, Fetched, Store.Operands[0]);
    Out.addOperation(std::move(Store));
    Out.removeDeadOperations();
  }
  return Result;
}

void redirectUses(ArrayRef<ArrayUse> Uses, ArrayId Storage) {
  for (const ArrayUse &U : Uses) {
    Operation &Op = U.getOperation();
    if (!Op.writes()) {
      Op.Kind = Operation::Load;
      Op.Source = nullptr;
      Op.Opcode = 0;
      Op.Operands.clear();
      Op.Predicate.reset();
    }
    Op.Pointer.reset();
    Op.Element = {.Array = Storage,
                  .Subscripts = U.Coordinates,
                  .Text = Op.Element ? Op.Element->Text : ""};
  }
}

Node wrapInLoops(Nest &N, ArrayRef<Loop> Axes, Statement S) {
  Node Inner = std::move(S);
  for (Loop Axis : reverse(Axes)) {
    Axis.Id = ++N.LoopCount;
    Axis.Children.push_back(std::move(Inner));
    Inner = std::move(Axis);
  }
  return Inner;
}

} // namespace tessera
