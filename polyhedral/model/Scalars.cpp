#include "polyhedral/model/Scalars.h"

using namespace llvm;

namespace tessera {

static bool accessesArray(const Operation &Op, ArrayId Id) {
  return Op.Element && Op.Element->Array == Id;
}

static bool readsArray(const Statement &S, ArrayId Id) {
  return any_of(S.Ops, [&](const Operation &Op) {
    return accessesArray(Op, Id) && !Op.writes();
  });
}

static void clearDomain(Statement &S) {
  S.Domain = isl::set::empty(S.Domain.space());
}

/// The load whose value `S` stores unchanged, if there is one.
static const Operation *getCopiedLoad(const Statement &S) {
  if (S.getEffect().Kind != Operation::Store)
    return nullptr;
  const Operation &Value = S.Ops[S.getEffect().Operands[0]];
  return Value.Kind == Operation::Load ? &Value : nullptr;
}

static void removeSelfCopies(Nest &N) {
  for (const StatementPath &P : collectStatements(N.Root))
    if (const Operation *From = getCopiedLoad(*P.Stmt);
        From && N.Arrays[From->Element->Array].Kind != Array::Unknown &&
        From->Element->hasSamePattern(*P.Stmt->getEffect().Element))
      clearDomain(*P.Stmt);
  removeEmptyNodes(N.Root);
}

/// Sinks the last write to a scalar out of its loops if it loads nothing, as
/// with the exit value of an induction variable.
static void keepLastWrite(Nest &N, const StatementPath &Writer) {
  Statement &S = *Writer.Stmt;
  S.Domain = S.Domain.lexmax().coalesce();
  if (any_of(drop_end(S.Ops), [](const Operation &Op) {
        return Op.needsGuard() || Op.Kind == Operation::Test;
      }))
    return;
  isl::pw_multi_aff Last =
      S.Domain.insert_domain(N.getSpace(0)).as_pw_multi_aff();
  Statement After{Last.domain(), S.Ops};
  for (Operation &Op : After.Ops)
    if (Op.Function)
      Op.Function = Op.Function->pullback(Last);
  clearDomain(S);
  auto Top = find_if(N.Root, [&](const Node &Child) {
    return Child.getLoop() == Writer.Loops.front();
  });
  N.Root.insert(std::next(Top), std::move(After));
}

void eliminateDeadStores(Nest &N) {
  removeSelfCopies(N);
  for (ArrayId Id = 0; Id < N.Arrays.size(); ++Id) {
    if (N.Arrays[Id].Kind != Array::Scalar ||
        (N.Unchecked && !N.Arrays[Id].HoldsExitValue))
      continue;
    std::vector<StatementPath> Statements = collectStatements(N.Root);
    std::vector<StatementPath> InLoops;
    copy_if(
        Statements, std::back_inserter(InLoops), [&](const StatementPath &P) {
          return !P.Loops.empty() && (accessesArray(P.Stmt->getEffect(), Id) ||
                                      readsArray(*P.Stmt, Id));
        });
    if (InLoops.size() != 1)
      continue;
    const Statement &S = *InLoops.front().Stmt;
    if (!readsArray(S, Id) && S.getEffect().Element->Subscripts.empty() &&
        !S.getEffect().Predicate &&
        none_of(drop_end(S.Ops), std::mem_fn(&Operation::hasEffect)))
      keepLastWrite(N, InLoops.front());
  }
  removeEmptyNodes(N.Root);
}

namespace {

/// The statements from a scalar's first write to its last use.
struct LiveRange {
  ArrayId Scalar;
  ArrayRef<StatementPath> Statements;
  unsigned First;
  unsigned Last;

  unsigned getDepth() const { return Statements[First].Loops.size(); }
  bool canMapTo(unsigned Store, const Nest &N) const;
};

} // namespace

/// Whether the element that statement `Store` writes can hold the scalar
/// throughout the live range.
bool LiveRange::canMapTo(unsigned Store, const Nest &N) const {
  const Statement &Final = *Statements[Store].Stmt;
  const Operation &TargetStore = Final.getEffect();
  if (Statements[Store].Loops != Statements[First].Loops ||
      TargetStore.Kind != Operation::Store || TargetStore.Predicate ||
      TargetStore.Type != N.Arrays[Scalar].ElementType ||
      !N.Arrays[TargetStore.Element->Array].isProgramMemory())
    return false;
  isl::map Elements = Final.getAccessRelation(TargetStore);
  // Iterations that share an element would become dependent, unless each
  // continues from its value anyway.
  const Operation *Initial = getCopiedLoad(*Statements[First].Stmt);
  if (!(Initial && Initial->Element->hasSamePattern(*TargetStore.Element)) &&
      !Elements.is_injective())
    return false;

  const Operation *Copied = getCopiedLoad(Final);
  if (Store < Last && !(Copied && accessesArray(*Copied, Scalar)))
    return false;
  for (unsigned Index = First; Index <= std::max(Last, Store); ++Index) {
    const Statement &S = *Statements[Index].Stmt;
    for (const Operation &Op : S.Ops) {
      if (accessesArray(Op, Scalar) &&
          ((Index > Store && Op.writes()) ||
           !projectOntoPrefix(S.getDomain(Op), getDepth())
                .is_subset(Final.Domain)))
        return false;
      bool IsSafe = &Op == &TargetStore ||
                    (!Op.writes() && (Index == First || Index > Store));
      if (accessesArray(Op, TargetStore.Element->Array) && !IsSafe &&
          !restrictToEqualPrefix(
               Elements.apply_range(S.getAccessRelation(Op).reverse()),
               getDepth())
               .is_empty())
        return false;
    }
  }
  return true;
}

/// Redirects the accesses of `S` to `Scalar` to the element that `Final`
/// writes.
static void redirectAccesses(Statement &S, ArrayId Scalar,
                             const Statement &Final) {
  const Operation &TargetStore = Final.getEffect();
  Statement Result = S;
  Result.Ops.clear();
  auto ExtendSubscripts = [&](Operation Op) {
    if (Op.Element)
      for (isl::pw_aff &Subscript : Op.Element->Subscripts)
        Subscript = appendDims(Subscript, S.getDepth());
    return Op;
  };
  SmallVector<OpId, 2> PointerLoads;
  for (std::optional<OpId> Id = TargetStore.Pointer; Id;
       Id = Final.Ops[*Id].Pointer)
    PointerLoads.push_back(*Id);
  std::optional<OpId> Row;
  for (OpId Id : reverse(PointerLoads)) {
    Operation Load = ExtendSubscripts(Final.Ops[Id]);
    Load.Pointer = Row;
    Load.Domain = appendDims(Final.Domain, S.getDepth());
    if (S.Domain.is_subset(*Load.Domain))
      Load.Domain.reset();
    Row = Result.addOperation(Load);
  }
  for (Operation Op : S.Ops) {
    Op.forEachInput([&](OpId &Input) { Input += PointerLoads.size(); });
    if (accessesArray(Op, Scalar)) {
      std::string Text = Op.Element->Text;
      Op.Element = ExtendSubscripts(TargetStore).Element;
      if (!Text.empty())
        Op.Element->Text = Text;
      Op.Pointer = Row;
    }
    Result.addOperation(std::move(Op));
  }
  Result.removeDeadOperations();
  S = std::move(Result);
}

void mapScalarsToArrayElements(Nest &N) {
  for (ArrayId Id = 0; Id < N.Arrays.size(); ++Id) {
    if (N.Arrays[Id].Kind != Array::Scalar)
      continue;
    std::vector<StatementPath> Statements = collectStatements(N.Root);
    SmallVector<unsigned> Users;
    for (auto [Index, P] : enumerate(Statements))
      if (accessesArray(P.Stmt->getEffect(), Id) || readsArray(*P.Stmt, Id))
        Users.push_back(Index);
    if (Users.empty())
      continue;
    LiveRange Range{Id, Statements, Users.front(), Users.back()};
    const Operation &Init = Statements[Range.First].Stmt->getEffect();
    if (!accessesArray(Init, Id) || Range.getDepth() == 0 ||
        Init.Element->Subscripts.size() != Range.getDepth() ||
        all_of(Users, [&](unsigned Index) {
          return Statements[Index].Loops.size() == Range.getDepth();
        }))
      continue;
    for (unsigned Store = Range.First + 1;
         Store < Statements.size() &&
         getCommonDepth(Statements[Store], Statements[Range.First]) ==
             Range.getDepth();
         ++Store)
      if (Range.canMapTo(Store, N)) {
        Statement Final = *Statements[Store].Stmt;
        for (unsigned Index : Users)
          redirectAccesses(*Statements[Index].Stmt, Id, Final);
        break;
      }
  }
  removeSelfCopies(N);
}

} // namespace tessera
